#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORD = 40
};

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Letters added, dropped, changed, or swapped with a neighbour. Case costs nothing. */
static size_t count_slips(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_WORD), columns = strnlen(b, LONGEST_WORD);
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                slips[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best = smaller(slips[i - 1][j], slips[i][j - 1]) + 1;
            best = smaller(best, slips[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, slips[i - 2][j - 2] + 1);
            slips[i][j] = best;
        }
    }
    return slips[rows][columns];
}

const char *nearest_spelling(const char *word, const struct strings *choices)
{
    const char *nearest = NULL;
    size_t length = strlen(word), fewest = smaller(length / 3, 2) + 2;
    EACH_STRING (choice, choices) {
        size_t slips = length > 2 && after_prefix(choice, word) ? 1 : count_slips(word, choice);
        if (slips < fewest && slips < length) {
            fewest = slips;
            nearest = choice;
        }
    }
    return nearest;
}

#include "base/spelling.h"

#include <ctype.h>
#include <sys/param.h>

enum {
    LONGEST = 64
};

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Letters to add, drop, change or swap with a neighbour. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t edits[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j) {
                least = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                least = MIN(least, edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[a_length][b_length];
}

void spelling_consider(struct spelling *spelling, const char *right)
{
    const char *wrong = spelling->wrong;
    size_t wrong_length = strlen(wrong), right_length = strlen(right);
    if (wrong_length > LONGEST || right_length > LONGEST)
        return;
    size_t distance = count_edits(wrong, wrong_length, right, right_length);
    bool contained = MIN(wrong_length, right_length) >= 3 &&
                     (strcasestr(wrong, right) || strcasestr(right, wrong));
    bool near = contained || 3 * distance <= wrong_length + 2;
    /* "environment" is far from "env" in letters, but nearer than any chance likeness. */
    if (contained)
        distance = MIN(distance, 3);
    if (near && (!spelling->best || distance < spelling->distance)) {
        spelling->best = right;
        spelling->distance = distance;
    }
}

void spelling_translate(struct spelling *spelling, const struct synonym *synonyms)
{
    for (; synonyms->theirs; synonyms++) {
        if (same_string(spelling->wrong, synonyms->theirs)) {
            spelling->best = synonyms->ours;
            spelling->distance = 0;
        }
    }
}

char *spelling_hint(const struct spelling *spelling)
{
    return spelling->best ? format("; did you mean \"%s\"?", spelling->best) : copy_bytes("", 0);
}

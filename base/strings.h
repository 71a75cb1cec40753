/* Strings, and owned lists of them. All zeros is an empty list; otherwise `items` ends in NULL,
 * as exec wants it. */
#pragma once

#include "base/memory.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
#define ALPHANUMERIC LOWER_CASE UPPER_CASE DIGITS

struct strings {
    char **items;
    size_t count;
};

#define AUTO_STRINGS __attribute__((cleanup(strings_free)))
#define EACH_STRING(item, list)                                                                    \
    for (char *const *item##_at = (list)->items, *(item); item##_at && ((item) = *item##_at);      \
         item##_at++)

/* Takes `text` over. */
void strings_push(struct strings *list, char *text);
void strings_add(struct strings *list, const char *text);
void strings_add_once(struct strings *list, const char *text);
void strings_remove(struct strings *list, size_t index);
/* The index of `text`, or the list's count. */
size_t strings_find(const struct strings *list, const char *text);
bool strings_contain(const struct strings *list, const char *text);
bool strings_equal(const struct strings *a, const struct strings *b);
NEVER_NULL char *strings_join(const struct strings *list, const char *separator);
void strings_free(struct strings *list);

/* NULL equals only NULL. */
bool same_string(const char *a, const char *b);
/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after_prefix(const char *text, const char *prefix);
bool has_suffix(const char *text, const char *suffix);
/* At most `longest` bytes of it, with "_" for all but letters, digits, and a later "." or "-". */
NEVER_NULL char *safe_name(const char *text, int longest);
/* Cuts the white space off the end, in place, and returns where the rest starts without it. */
char *trim_blanks(char *text);

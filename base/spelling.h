/* The nearest right spelling of a word that is wrong. */
#pragma once

#include "base/strings.h"

struct spelling {
    const char *wrong;
    const char *best; /* NULL while nothing came near */
    size_t distance;
};

/* `right` must outlive the spelling. */
void spelling_consider(struct spelling *spelling, const char *right);
/* "; did you mean \"x\"?", or "". */
NEVER_NULL char *spelling_hint(const struct spelling *spelling);

/* The best of `choices`, or NULL. */
const char *nearest_spelling(const char *wrong, const struct strings *choices);

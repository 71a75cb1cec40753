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

/* Another program's word for one of ours. A table ends with an empty one. */
struct synonym {
    const char *theirs, *ours;
};

/* A synonym wins over any likeness in letters. */
void spelling_translate(struct spelling *spelling, const struct synonym *synonyms);
/* "; did you mean \"x\"?", or "". */
NEVER_NULL char *spelling_hint(const struct spelling *spelling);

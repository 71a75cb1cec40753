/* "Did you mean...?" */
#pragma once

#include "base/strings.h"

/* The choice that `word` is most likely a slip for, or NULL if none is close. */
const char *nearest_spelling(const char *word, const struct strings *choices);

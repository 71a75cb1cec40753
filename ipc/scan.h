/* The strict, single-pass JSON scanner under message.h. */
#pragma once

#include "ipc/message.h"

/* Checks that `text` is one value. If that is an object, the same pass leaves the members called
 * `names` in `values`; of two with one name, the later. */
bool scan_value(struct slice text, const char *const *names, struct slice *values, size_t count,
                char **error);

/* The first character of `text` that is not white space, or NUL. */
char first_character(struct slice text);

/* How output looks to a person. */
#pragma once

#include "base/buffer.h"

/* Whether `fd` is a terminal whose user has not asked for plain text. */
bool wants_colour(int fd);

/* "web    | ", to stand before an app's line. With `coloured`, neighbouring `index`es differ. */
void add_name_column(struct buffer *out, const char *name, size_t width, unsigned index,
                     bool coloured);

/* Telling whether a path that a file mentions lies in the source. Touches no file. */
#pragma once

#include "base/memory.h"

/* The two absolute paths by which a source is known. */
struct spellings {
    const char *given;
    const char *resolved;
};

/* `path` as seen from the absolute `directory`, with each ".." taking a name away. */
NEVER_NULL char *path_collapsed(const char *directory, const char *path);
/* The rest of an absolute, collapsed path below the source, or NULL. */
const char *path_in_source(const struct spellings *source, const char *path);
/* The way from the directory that holds `from` to `to`. Both start at the same root. */
NEVER_NULL char *path_between(const char *from, const char *to);

/* Arithmetic on paths. Touches no file. */
#pragma once

#include "base/memory.h"

/* `path` as seen from `directory`, without "." or doubled slashes. */
NEVER_NULL char *path_from(const char *directory, const char *path);
/* As path_from for a glob: what is special to glob(3) in `directory` is escaped. */
NEVER_NULL char *glob_from(const char *directory, const char *pattern);
/* `name` in `directory`, where "" is the root of a tree. */
NEVER_NULL char *path_join(const char *directory, const char *name);
NEVER_NULL char *path_directory(const char *path);
const char *path_name(const char *path);
/* The rest of `path` below `directory` ("" for the directory itself), or NULL if outside. */
const char *path_below(const char *path, const char *directory);
/* How many directories lie above a relative path that has no "." or doubled slash. */
size_t path_depth(const char *path);
/* `path` as seen from the absolute `directory`, with each ".." taking a name away. */
NEVER_NULL char *path_collapsed(const char *directory, const char *path);
/* The way from the directory that holds `from` to `to`. Both start at the same root. */
NEVER_NULL char *path_between(const char *from, const char *to);

/* The two absolute paths by which a source is known. */
struct source_paths {
    const char *given;
    const char *resolved;
};

/* The rest of an absolute, collapsed path below the source, or NULL. */
const char *path_in_source(const struct source_paths *source, const char *path);

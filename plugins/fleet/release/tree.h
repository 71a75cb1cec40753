/* Trees of files, reached through descriptors and never through a link, since the fleet may be
 * root in a tree that a user can change. Paths are relative. Failures leave errno. */
#pragma once

#include "fs/file.h"
#include "fs/tree.h"

struct tree_entry {
    int directory;
    const char *name, *path;
    struct stat status;
};

enum walk_next {
    WALK_FAILED, /* the visitor has set the error */
    WALK_ON,
    WALK_PAST, /* not into this directory */
};

typedef enum walk_next visitor(void *context, const struct tree_entry *entry, char **error);

/* In order of name, and a directory before what it holds. */
bool tree_walk(int root, visitor *visit, void *context, char **error);
/* Adds every path. */
bool tree_list(int root, struct strings *paths, char **error);

/* Whether `path` is one of `paths`, or below one. */
bool lies_within(const char *path, const struct strings *paths);
/* Whether one of `paths` is below `path`. */
bool leads_to(const char *path, const struct strings *paths);

/* Also drops duplicates. */
void paths_sort(struct strings *paths);
bool sorted_paths_have(const struct strings *paths, const char *path);

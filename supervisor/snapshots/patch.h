/* Turns a tree, whatever is in it, into the one that a listing describes, at a cost that follows
 * the difference. Nobody else may be able to reach the tree. */
#pragma once

#include "supervisor/source/reader.h"

struct patch {
    int tree;
    /* A file whose entry has an inode is linked to that file in `base`. Any other is copied, from
     * the source or, if there is none, from `base`, and its entry gets its hash. */
    struct listing *wanted;
    int base;
    const struct source_reader *source;
    struct copy_progress *progress;
};

/* `present` is from a scan of the tree, for names only. */
bool patch_tree(const struct patch *patch, const struct listing *present, struct copy_error *error);

/* Where an app's snapshots lie:
 *
 *   snapshots/NAME/           a tree that apps run in
 *   manifests/NAME            what it should hold
 *   manifests/NAME.written    the app was seen to write there
 *   staging/spare/            where the next tree is built; out of everyone else's reach
 *   staging/trash/            a tree on its way out
 *
 * A manifest is written before its tree is renamed in, and removed after it is renamed out. So a
 * tree without one is never half made: it is one that may hold an app's writes, and stays.
 *
 * Only the job that is running uses this. */
#pragma once

#include "supervisor/snapshots/patch.h"

struct storage {
    char *directory;
    struct snapshot_id latest; /* the last one taken; empty until then */
    bool large;                /* whether that has LARGE_TREE entries or more */
    struct snapshot_id spare;  /* of which the spare is known to be a whole clone; else empty */
};

/* The caller frees these. */
NEVER_NULL char *storage_tree(const struct storage *storage, const char *run_directory);
NEVER_NULL char *storage_manifest(const struct storage *storage, const char *run_directory);
NEVER_NULL char *storage_spare(const struct storage *storage);

struct snapshot_id snapshot_of(const char *run_directory);
bool is_tree_name(const char *name);

/* A tree under construction. */
struct spare_tree {
    int fd;
    const struct listing *present;
    struct listing scanned;
};

#define AUTO_SPARE_TREE __attribute__((cleanup(spare_tree_close)))

/* Opens the spare, or an empty directory in its place. `fd` starts as -1. If the caller has audited
 * the snapshot that the spare is a clone of, `known` is that manifest, and saves a scan. */
bool spare_tree_open(struct storage *storage, const struct listing *known,
                     const struct copy_progress *progress, struct spare_tree *spare_tree,
                     struct copy_error *error);
void spare_tree_close(struct spare_tree *spare_tree);
/* Makes the spare a run directory. A tree that had that name is set aside, and `*aside` says where.
 */
bool storage_publish(const struct storage *storage, const char *run_directory,
                     const struct listing *manifest, char **aside, struct copy_error *error);
void storage_drop_spare(const struct storage *storage);

void storage_mark_written(const struct storage *storage, const char *run_directory);
bool storage_is_marked(const struct storage *storage, const char *run_directory);
/* Removes the manifest and the mark, but not the tree. */
void storage_forget(const struct storage *storage, const char *run_directory);

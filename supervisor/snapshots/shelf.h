/* Where an app's snapshots lie:
 *
 *   snapshots/PLACE/          a tree that apps run in
 *   manifests/PLACE           what it should hold
 *   manifests/PLACE.written   the app was seen to write there
 *   staging/spare/            where the next tree is built; out of everyone else's reach
 *   staging/trash/            a tree on its way out
 *
 * A manifest is written before its tree is renamed in, and removed after it is renamed out. So a
 * tree without one is never half made: it is one that may hold an app's writes, and stays.
 *
 * Only the job that is running uses the shelf. */
#pragma once

#include "supervisor/snapshots/patch.h"

struct shelf {
    char *directory;
    struct snapshot_id latest; /* the last one taken; empty until then */
    bool large;                /* whether that is */
    struct snapshot_id spare;  /* of which the spare is known to be a whole clone; else empty */
};

/* The caller frees these. */
NEVER_NULL char *shelf_tree(const struct shelf *shelf, const char *place);
NEVER_NULL char *shelf_manifest(const struct shelf *shelf, const char *place);
NEVER_NULL char *shelf_spare(const struct shelf *shelf);

struct snapshot_id snapshot_of(const char *place);
bool is_place(const char *name);
/* The names in "snapshots" or "manifests". */
struct strings shelf_names(const struct shelf *shelf, const char *part);

/* A tree under construction. */
struct stage {
    int fd;
    const struct listing *present;
    struct listing scanned;
};

#define AUTO_STAGE __attribute__((cleanup(stage_close)))

/* Opens the spare, or an empty directory in its place. `fd` starts as -1. If the caller has audited
 * the snapshot that the spare is a clone of, `known` is that manifest, and saves a scan. */
bool stage_open(struct shelf *shelf, const struct listing *known, const struct effort *effort,
                struct stage *stage, struct trouble *trouble);
void stage_close(struct stage *stage);
/* Makes the spare a place. A tree that had that name is set aside, and `*aside` says where. */
bool shelf_publish(const struct shelf *shelf, const char *place, const struct listing *manifest,
                   char **aside, struct trouble *trouble);
void shelf_drop_spare(const struct shelf *shelf);

void shelf_mark_written(const struct shelf *shelf, const char *place);
bool shelf_is_marked(const struct shelf *shelf, const char *place);
/* Removes the manifest and the mark, but not the tree. */
void shelf_forget(const struct shelf *shelf, const char *place);

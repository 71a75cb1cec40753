/* What the files of this directory share. Others use store.h. */
#pragma once

#include "base/list.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/source/reader.h"

struct store_job;

/* ---- manifest.c ---- */

enum manifest_status {
    MANIFEST_READ,
    MANIFEST_LOST, /* missing, or not whole */
    MANIFEST_NEWER,
    MANIFEST_UNREADABLE, /* for now; errno says why */
};

enum manifest_status manifest_parse(const char *bytes, size_t length, struct listing *listing);
enum manifest_status manifest_read(const char *path, struct listing *listing);
/* Leaves the old manifest or the new. */
bool manifest_write(const char *path, const struct listing *listing);

/* ---- shebang.c ---- */

/* `bytes` start a script. If its interpreter is in the source, puts into `replacement` a start
 * that finds it through MOLT_SNAPSHOT, and returns how many bytes that stands for; otherwise 0. */
size_t shebang_rewrite(const struct source_reader *source, const char *bytes, size_t length,
                       struct buffer *replacement);

/* ---- content.c ---- */

/* These read `entry->size` bytes, copy them to `to` unless that is -1, and set the entry's size,
 * hash and `is_data` from the copy. */
bool content_transfer(int from, int to, struct listing_entry *entry, struct copy_task *task);
/* Also reads the ACL, and rewrites a "#!" line that names one of the source's files. */
bool content_from_source(const struct source_reader *source, int to, struct listing_entry *entry);
/* Gives a file or directory the entry's owners, ACL, mode and time. */
bool content_seal(int fd, const struct listing_entry *entry);

/* ---- patch.c ---- */

struct patch {
    /* A file whose entry has an inode is linked to that file in `base`. Any other is copied, from
     * the source or, if there is none, from `base`, and its entry gets its hash. */
    struct listing *wanted;
    int base;
    const struct source_reader *source;
    /* storage_patch_spare sets these. */
    struct copy_task *task;
    int tree; /* the one to change */
};

/* `present` is from a scan of the tree, for names only. */
bool patch_tree(const struct patch *patch, const struct listing *present);

/* ---- storage.c ---- */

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

/* Applies the patch to the spare, or to an empty directory in its place. If the caller has audited
 * the snapshot that the spare is a clone of, `known` is that manifest, and saves a scan. */
bool storage_patch_spare(struct store_job *job, const struct listing *known, struct patch patch);
/* Makes the spare a run directory. A tree that had that name is set aside, as `*aside`. */
bool storage_publish(const struct storage *storage, const char *run_directory,
                     const struct listing *manifest, char **aside, struct copy_task *task);
void storage_drop_spare(const struct storage *storage);

void storage_mark_written(const struct storage *storage, const char *run_directory);
bool storage_is_marked(const struct storage *storage, const char *run_directory);
/* Removes the manifest and the mark, but not the tree. */
void storage_forget(const struct storage *storage, const char *run_directory);

/* ---- audit.c ---- */

struct audit {
    char *run_directory; /* NULL until it was made */
    bool lost;           /* there is no such tree, or no whole manifest; nothing below is set */
    int fd;
    /* Each entry has the inode found, or 0, and is `changed` if it must not be linked from. */
    struct listing manifest;
    struct strings added, altered, missing; /* without __pycache__ and a clone's scratch paths */
    char *damaged_file;                     /* one of those that no app's own write would explain */
    bool has_data;                          /* some of them hold what an app may have written */
};

#define AUTO_AUDIT __attribute__((cleanup(audit_free)))

/* False if it could not be told. */
bool audit_tree(struct store_job *job, const char *run_directory, struct audit *audit);
void audit_free(struct audit *audit);

bool audit_differs(const struct audit *audit);
/* Why the run directory must not run, or NULL; the caller frees it. Where an app has been running,
 * `in_use`, most changes are its own writes; elsewhere only additions can be. */
char *audit_damage(const struct audit *audit, bool in_use);
/* Whether the app may leave its run directory: not if it wrote there, unless the request is
 * forced. Then the job's warning says what stays behind. */
bool audit_allows_leaving(struct store_job *job, const struct audit *current);

/* ---- writable.c ---- */

/* Puts a link for each persisted path into the listing, which has its root at least. */
bool persist_add_links(const struct source_reader *source, struct listing *listing);
/* Makes the directories that those links need. */
bool persist_make_directories(const struct source_reader *source, uid_t uid, gid_t gid);
/* Whether each path that both listings persist leads, in `next`, to the data that it had. */
bool persist_keeps_data(const struct listing *current, const struct listing *next,
                        struct copy_task *task);

/* Gives the scratch paths their role, as far as that user may have them, and adds those that are
 * missing. */
void scratch_mark(struct source_reader *source, uid_t uid);
bool has_scratch(const struct listing *listing);
/* Turns a snapshot's listing into a clone's, where that user can write the scratch paths. */
void scratch_make_writable(struct listing *listing, uid_t uid, gid_t gid);

/* ---- take.c, check.c and prune.c: the store's work, off the event loop ---- */

typedef enum store_verdict store_work(struct store_job *job);

struct store_job {
    TAILQ_ENTRY(store_job) link;
    struct store *store;
    store_work *work;
    store_callback *done; /* may be NULL */
    void *context;

    struct storage *storage;
    struct store_request request; /* for a take or a check */
    char *current;                /* the request's */
    char *snapshot;               /* for a check, as is the generation */
    unsigned generation;
    struct strings keep; /* for pruning */

    enum store_verdict verdict;
    char *name;
    char *warning;
    struct copy_task task; /* a failure in it counts only if the job fails */
};

store_work take_snapshot, check_snapshot, prune_trees;
/* Makes the spare a clone of the latest snapshot. What is done before a cancel stays done. */
store_work prepare_spare;

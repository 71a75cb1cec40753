/* A tree as a list of entries, sorted so that a directory comes right before all that is in it.
 * The root is the first entry, and its path is empty. */
#pragma once

#include "fs/file.h"

enum {
    MOST_ENTRIES = 1000000,
    LARGE_TREE = 500, /* from here on, a spare tree and a second thread pay off */
    ID_LENGTH = 12,
};

#define NANOSECONDS INT64_C(1000000000)

enum role {
    ROLE_COPY,
    ROLE_PERSIST, /* a link to the app's data; `size` is 1 if there was some when it was made */
    ROLE_SCRATCH,
};

struct listing_entry {
    char *path;
    char *detail; /* a link's target; otherwise the ACL as text, or NULL */
    uint64_t size;
    uint64_t hash; /* of a file's content in the snapshot */
    /* Changes whenever the source's file does; 0 if unknown. For a directory, its inode. */
    uint64_t stamp;
    int64_t mtime;
    mode_t mode;
    uid_t uid;
    gid_t gid;
    enum role role;
    bool is_data; /* starts as neither ELF nor a script, whatever its mode says */

    /* No manifest holds the rest. */
    uint64_t inode; /* in a listing to be built: the file to link to, or 0 to make a new one */
    int64_t ctime;
    bool hashed;
    bool changed; /* no longer as its manifest has it */
};

struct listing {
    struct listing_entry *entries;
    size_t count;
};

#define AUTO_LISTING __attribute__((cleanup(listing_free)))
#define EACH_ENTRY(item, listing)                                                                  \
    for (struct listing_entry * (item) = (listing)->entries;                                       \
         (item) && (item) < (listing)->entries + (listing)->count; (item)++)

struct snapshot_id {
    char text[ID_LENGTH + 1];
};

/* The order of a listing. */
int compare_paths(const char *a, const char *b);
int64_t nanoseconds(struct timespec time);
uint64_t stamp_of(const struct stat *status);
void entry_describe(struct listing_entry *entry, const struct stat *status);

/* Both take `path` over, and move the other entries. Appending must keep the order. */
struct listing_entry *listing_append(struct listing *listing, char *path);
/* Replaces what is at or below `path`. Missing parents are made in the image of the root. */
struct listing_entry *listing_put(struct listing *listing, char *path);
/* Drops the entries that have no inode. */
void listing_drop_missing(struct listing *listing);
void listing_free(struct listing *listing);

struct listing_entry *listing_find(const struct listing *listing, const char *path);
struct listing_entry *listing_parent(const struct listing *listing, const char *path);
/* The first entry that is not below `entry`. */
struct listing_entry *listing_after(const struct listing *listing, struct listing_entry *entry);
/* Whether `path` is listed, or lies behind a link that is. */
bool listing_reaches(const struct listing *listing, const char *path);

/* Times are no part of it. Every file must be hashed. */
struct snapshot_id listing_id(const struct listing *listing);

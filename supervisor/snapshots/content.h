/* A file's bytes: hashed, and on the way copied. */
#pragma once

#include "fs/path.h"
#include "supervisor/source/listing.h"
#include "supervisor/source/progress.h"

struct content_transfer {
    int from;
    int to; /* -1 to hash only */
    struct copy_progress *progress;
    /* If set, a "#!" line that names one of the listing's files is rewritten. */
    const struct source_paths *source;
    const struct listing *listing;
};

/* Reads `entry->size` bytes, then sets the entry's size, hash and `is_data` from the copy. */
bool content_transfer(const struct content_transfer *transfer, struct listing_entry *entry,
                      struct copy_error *error);
/* Gives a file or directory the entry's owners, ACL, mode and time. */
bool content_seal(int fd, const struct listing_entry *entry);
uint64_t content_hash_of_nothing(void);

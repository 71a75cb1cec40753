/* A listing on disk: the line "molt manifest 1", the entries, and a checksum of all before it. An
 * entry is seven little-endian 64-bit numbers, then its path and its detail, each ending in NUL. */
#pragma once

#include "supervisor/source/listing.h"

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

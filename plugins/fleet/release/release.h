/* A release: a numbered archive of one snapshot. */
#pragma once

#include "base/json.h"

enum {
    HASH_BYTES = 32, /* BLAKE2b */
    SNAPSHOT_SIZE = 64,
};

/* All zeros is none. */
struct fleet_release {
    int64_t number;
    int64_t origin; /* the number under which this archive was first announced */
    int64_t size;
    char hash[2 * HASH_BYTES + 1];
    char snapshot[SNAPSHOT_SIZE]; /* the master's name for the content */
};

void add_release_member(struct buffer *out, const char *name, const struct fleet_release *release);
bool release_from_json(json_t *value, struct fleet_release *release);
bool same_archive(const struct fleet_release *a, const struct fleet_release *b);

/* Sets `size` and `hash` from the file. */
bool release_measure(struct fleet_release *release, int archive, char **error);
/* Whether the file is the release's archive. */
bool release_matches(const struct fleet_release *release, int archive, char **error);

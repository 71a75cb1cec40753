/* A release: a numbered archive of one snapshot. */
#pragma once

#include <stdint.h>

#include "base/json.h"

enum {
    HASH_BYTES = 32, /* BLAKE2b */
    SNAPSHOT_SIZE = 64,
};

/* All zeros is none. */
struct release {
    int64_t number;
    int64_t origin; /* the number under which this archive was first announced */
    int64_t size;
    char hash[2 * HASH_BYTES + 1];
    char snapshot[SNAPSHOT_SIZE]; /* the master's name for the content */
};

json_t *release_to_json(const struct release *release);
bool release_from_json(json_t *value, struct release *release);
bool same_archive(const struct release *a, const struct release *b);

/* Sets `size` and `hash` from the file. */
bool release_measure(struct release *release, int archive, char **error);
/* Whether the file is the release's archive. */
bool release_matches(const struct release *release, int archive, char **error);

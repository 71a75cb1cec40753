/* What the master signs: "in this fleet, this app is to run this release; if that is rejected, the
 * first of these earlier ones". So going back needs no word from the master, and nobody else can
 * choose where to. */
#pragma once

#include "plugins/fleet/release/keys.h"
#include "plugins/fleet/release/release.h"

enum {
    MOST_EARLIER = 50,
    SIGNATURE_SIZE = 2 * crypto_sign_BYTES + 1,
};

struct announcement {
    struct fleet_release release;
    struct fleet_release earlier[MOST_EARLIER]; /* whose roll-outs completed, the latest first */
    size_t earlier_count;
    int64_t parallel;
    char signature[SIGNATURE_SIZE];
};

/* Sets `signature`, and adds the members "signed" and "signature" to the object that is open. */
void announcement_seal(struct announcement *announcement, const char *fleet, const char *app,
                       const struct secret_key *key, struct buffer *out);
/* Reads what it claims, unchecked. */
bool announcement_peek(const json_t *sealed, struct announcement *announcement);
/* Whether one of the keys signed it for this app in this fleet. */
bool announcement_verify(const json_t *sealed, const char *fleet, const char *app,
                         const struct public_keys *keys, char **error);
/* Whether it is the last one that was accepted, or a later one. */
bool announcement_is_fresh(const struct announcement *announcement, int64_t last_number,
                           const char *last_signature, char **error);

/* Makes the release the first of the earlier ones, of which `keep` remain. */
void announcement_remember(struct announcement *announcement, struct fleet_release release,
                           size_t keep);
/* The release, current or earlier, that has that hash; or NULL. */
const struct fleet_release *announcement_find(const struct announcement *announcement,
                                              const char *hash);

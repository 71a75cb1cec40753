#include "plugins/fleet/release/release.h"

#include "plugins/fleet/release/keys.h"

void add_release_member(struct buffer *out, const char *name, const struct fleet_release *release)
{
    open_object(out, name);
    add_number_member(out, "number", release->number);
    add_number_member(out, "origin", release->origin);
    add_number_member(out, "size", release->size);
    add_text_member(out, "hash", release->hash);
    add_text_member(out, "snapshot", release->snapshot);
    close_object(out);
}

bool release_from_json(json_t *value, struct fleet_release *release)
{
    json_int_t number, origin, size;
    const char *hash, *snapshot;
    unsigned char bytes[HASH_BYTES];
    *release = (struct fleet_release){0};
    if (json_unpack(value, "{sIsIsIssss}", "number", &number, "origin", &origin, "size", &size,
                    "hash", &hash, "snapshot", &snapshot) != 0 ||
        number < 1 || size < 0 || !hex_decode(hash, bytes, sizeof bytes))
        return false;
    *release = (struct fleet_release){.number = number, .origin = origin, .size = size};
    snprintf(release->hash, sizeof release->hash, "%s", hash);
    snprintf(release->snapshot, sizeof release->snapshot, "%s", snapshot);
    return true;
}

bool same_archive(const struct fleet_release *a, const struct fleet_release *b)
{
    return same_string(a->hash, b->hash);
}

bool release_measure(struct fleet_release *release, int archive, char **error)
{
    crypto_generichash_state state;
    unsigned char block[1 << 16], hash[HASH_BYTES];
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    release->size = 0;
    for (ssize_t got; (got = pread(archive, block, sizeof block, release->size));) {
        if (got < 0)
            return FAIL(error, "cannot read the archive: %m");
        crypto_generichash_update(&state, block, (size_t)got);
        release->size += got;
    }
    crypto_generichash_final(&state, hash, sizeof hash);
    sodium_bin2hex(release->hash, sizeof release->hash, hash, sizeof hash);
    return true;
}

bool release_matches(const struct fleet_release *release, int archive, char **error)
{
    struct fleet_release found = {0};
    if (!release_measure(&found, archive, error))
        return false;
    if (found.size < release->size)
        return FAIL(error, "the archive is truncated: it has %jd of the %jd bytes that were signed",
                    (intmax_t)found.size, (intmax_t)release->size);
    if (found.size > release->size)
        return FAIL(error,
                    "the archive was altered: it is longer than the %jd bytes that were signed",
                    (intmax_t)release->size);
    return same_archive(&found, release) ||
           FAIL(error, "the archive was altered: its hash is not the one that was signed");
}

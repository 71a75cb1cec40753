#include "plugins/fleet/release/announcement.h"

/* Signed with the rest, so that the signature can stand for nothing else. */
#define FORMAT "molt-fleet-1"

void announcement_seal(struct announcement *announcement, const char *fleet, const char *app,
                       const struct secret_key *key, struct buffer *out)
{
    AUTO_BUFFER struct buffer text = new_object();
    add_text_member(&text, "format", FORMAT);
    add_text_member(&text, "fleet", fleet);
    add_text_member(&text, "app", app);
    add_release_member(&text, "release", &announcement->release);
    open_array(&text, "earlier");
    for (size_t i = 0; i < announcement->earlier_count; i++)
        add_release_member(&text, NULL, &announcement->earlier[i]);
    close_array(&text);
    add_number_member(&text, "parallel", announcement->parallel);
    close_object(&text);

    unsigned char signature[crypto_sign_BYTES];
    crypto_sign_detached(signature, NULL, (const unsigned char *)text.bytes, text.length,
                         key->bytes);
    sodium_bin2hex(announcement->signature, SIGNATURE_SIZE, signature, sizeof signature);
    add_text_member(out, "signed", text.bytes);
    add_text_member(out, "signature", announcement->signature);
}

static json_t *signed_content(const json_t *sealed)
{
    const char *text = string_member(sealed, "signed");
    return text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL;
}

bool announcement_peek(const json_t *sealed, struct announcement *announcement)
{
    AUTO_JSON json_t *content = signed_content(sealed);
    const json_t *earlier = json_object_get(content, "earlier");
    const char *signature = string_member(sealed, "signature");
    *announcement = (struct announcement){.parallel = integer_member(content, "parallel")};
    snprintf(announcement->signature, SIGNATURE_SIZE, "%s", signature ? signature : "");
    if (!release_from_json(json_object_get(content, "release"), &announcement->release) ||
        announcement->parallel < 1 || json_array_size(earlier) > MOST_EARLIER)
        return false;
    for (size_t i = 0; i < json_array_size(earlier); i++)
        if (!release_from_json(json_array_get(earlier, i),
                               &announcement->earlier[announcement->earlier_count++]))
            return false;
    return true;
}

static bool check_signature(const json_t *sealed, const struct public_keys *keys, char **error)
{
    const char *text = string_member(sealed, "signed");
    unsigned char signature[crypto_sign_BYTES];
    if (!text || !hex_decode(string_member(sealed, "signature"), signature, sizeof signature))
        return FAIL(error, "the announcement is not signed");
    for (size_t i = 0; i < keys->count; i++)
        if (crypto_sign_verify_detached(signature, (const unsigned char *)text, strlen(text),
                                        keys->bytes[i]) == 0)
            return true;
    return FAIL(error, "the announcement's signature does not match `public_key`: it was altered, "
                       "or signed with another key");
}

bool announcement_verify(const json_t *sealed, const char *fleet, const char *app,
                         const struct public_keys *keys, char **error)
{
    if (!check_signature(sealed, keys, error))
        return false;
    AUTO_JSON json_t *content = signed_content(sealed);
    const char *its_fleet = string_member(content, "fleet");
    const char *its_app = string_member(content, "app");
    struct announcement announcement;
    if (!same_string(string_member(content, "format"), FORMAT) || !its_fleet || !its_app ||
        !announcement_peek(sealed, &announcement))
        return FAIL(error, "the announcement is in a format that this molt does not know");
    if (!same_string(its_fleet, fleet) || !same_string(its_app, app))
        return FAIL(error, "the announcement is a replay: it was signed for %s in %s", its_app,
                    its_fleet);
    return true;
}

bool announcement_is_fresh(const struct announcement *announcement, int64_t last_number,
                           const char *last_signature, char **error)
{
    return announcement->release.number > last_number ||
           same_string(announcement->signature, last_signature) ||
           FAIL(error,
                "the announcement is a replay: it is of release %jd, and release %jd was "
                "announced before",
                (intmax_t)announcement->release.number, (intmax_t)last_number);
}

void announcement_remember(struct announcement *announcement, struct fleet_release release,
                           size_t keep)
{
    struct announcement old = *announcement;
    announcement->earlier[0] = release;
    announcement->earlier_count = 1;
    for (size_t i = 0; i < old.earlier_count && announcement->earlier_count < keep; i++)
        if (!same_archive(&old.earlier[i], &release))
            announcement->earlier[announcement->earlier_count++] = old.earlier[i];
}

const struct fleet_release *announcement_find(const struct announcement *announcement,
                                              const char *hash)
{
    if (same_string(announcement->release.hash, hash))
        return &announcement->release;
    for (size_t i = 0; i < announcement->earlier_count; i++)
        if (same_string(announcement->earlier[i].hash, hash))
            return &announcement->earlier[i];
    return NULL;
}

/* A listing on disk: the line "molt manifest 1", the entries, and a checksum of all before it. An
 * entry is seven little-endian 64-bit numbers, then its path and its detail, each ending in NUL. */
#include <endian.h>
#include <xxhash.h>

#include "supervisor/snapshots/internal.h"

#define NAME "molt manifest "
#define HEADING NAME "1\n"
#define DATA_BIT (UINT64_C(1) << 32) /* in MODE */
#define LARGEST ((size_t)1 << 31)

enum field {
    SIZE,
    HASH,
    STAMP,
    MTIME,
    MODE,
    OWNERS,
    ROLE,
    FIELDS,
};

static uint64_t number_at(const char *bytes, size_t index)
{
    uint64_t number;
    memcpy(&number, bytes + index * sizeof number, sizeof number);
    return le64toh(number);
}

static bool stays_inside(const char *path)
{
    for (const char *name = path;; name++) {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") >= length)
            return false;
        name += length;
        if (!*name)
            return true;
    }
}

/* Returns where the next entry starts, or NULL. */
static const char *parse_entry(const char *at, const char *end, struct listing *listing)
{
    if ((size_t)(end - at) < FIELDS * sizeof(uint64_t))
        return NULL;
    const char *path = at + FIELDS * sizeof(uint64_t);
    const char *path_end = memchr(path, '\0', (size_t)(end - path));
    if (!path_end || (listing->count ? !stays_inside(path) : *path != '\0'))
        return NULL;
    if (listing->count && compare_paths(listing->entries[listing->count - 1].path, path) >= 0)
        return NULL;
    const char *detail = path_end + 1;
    const char *detail_end = memchr(detail, '\0', (size_t)(end - detail));
    mode_t mode = (mode_t)number_at(at, MODE);
    if (!detail_end || number_at(at, ROLE) > ROLE_SCRATCH || (S_ISLNK(mode) && !*detail) ||
        (number_at(at, ROLE) == ROLE_PERSIST && !S_ISLNK(mode)))
        return NULL;
    struct listing_entry *entry =
        listing_append(listing, copy_bytes(path, (size_t)(path_end - path)));
    entry->detail = *detail ? copy_string(detail) : NULL;
    entry->size = number_at(at, SIZE);
    entry->hash = number_at(at, HASH);
    entry->stamp = number_at(at, STAMP);
    entry->mtime = (int64_t)number_at(at, MTIME);
    entry->mode = mode;
    entry->is_data = number_at(at, MODE) & DATA_BIT;
    entry->uid = (uid_t)(number_at(at, OWNERS) >> 32);
    entry->gid = (gid_t)number_at(at, OWNERS);
    entry->role = (enum role)number_at(at, ROLE);
    entry->hashed = true;
    return detail_end + 1;
}

enum manifest_status manifest_parse(const char *bytes, size_t length, struct listing *listing)
{
    if (length < strlen(HEADING) || memcmp(bytes, NAME, strlen(NAME)) != 0)
        return MANIFEST_LOST;
    if (memcmp(bytes, HEADING, strlen(HEADING)) != 0)
        return MANIFEST_NEWER;
    if (length <= strlen(HEADING) + sizeof(uint64_t))
        return MANIFEST_LOST;
    const char *at = bytes + strlen(HEADING), *end = bytes + length - sizeof(uint64_t);
    if (number_at(end, 0) != XXH3_64bits(bytes, (size_t)(end - bytes)))
        return MANIFEST_LOST;
    while (at && at < end)
        at = parse_entry(at, end, listing);
    if (!at)
        listing_free(listing);
    return at ? MANIFEST_READ : MANIFEST_LOST;
}

enum manifest_status manifest_read(const char *path, struct listing *listing)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!read_file(AT_FDCWD, path, LARGEST, &content))
        return errno == ENOENT ? MANIFEST_LOST : MANIFEST_UNREADABLE;
    return manifest_parse(content.bytes, content.length, listing);
}

bool manifest_write(const char *path, const struct listing *listing)
{
    AUTO_BUFFER struct buffer content = {0};
    buffer_add_string(&content, HEADING);
    EACH_ENTRY (entry, listing) {
        uint64_t fields[FIELDS] = {
            [SIZE] = htole64(entry->size),
            [HASH] = htole64(entry->hash),
            [STAMP] = htole64(entry->stamp),
            [MTIME] = htole64((uint64_t)entry->mtime),
            [MODE] = htole64(entry->mode | (entry->is_data ? DATA_BIT : 0)),
            [OWNERS] = htole64((uint64_t)entry->uid << 32 | entry->gid),
            [ROLE] = htole64(entry->role),
        };
        const char *detail = entry->detail ? entry->detail : "";
        buffer_add(&content, fields, sizeof fields);
        buffer_add(&content, entry->path, strlen(entry->path) + 1);
        buffer_add(&content, detail, strlen(detail) + 1);
    }
    uint64_t checksum = htole64(XXH3_64bits(content.bytes, content.length));
    buffer_add(&content, &checksum, sizeof checksum);
    return replace_file(path, content.bytes, content.length, false);
}

#include "supervisor/source/listing.h"

#include <endian.h>
#include <inttypes.h>
#include <xxhash.h>

int64_t nanoseconds(struct timespec time)
{
    const int64_t most = INT64_MAX / NANOSECONDS - 1;
    int64_t seconds = time.tv_sec > most ? most : time.tv_sec < -most ? -most : time.tv_sec;
    return seconds * NANOSECONDS + time.tv_nsec;
}

uint64_t stamp_of(const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return status->st_ino;
    int64_t facts[] = {(int64_t)status->st_ino,
                       nanoseconds(status->st_ctim),
                       nanoseconds(status->st_mtim),
                       status->st_size,
                       status->st_mode,
                       status->st_uid,
                       status->st_gid};
    return XXH3_64bits(facts, sizeof facts) | 1;
}

void entry_describe(struct listing_entry *entry, const struct stat *status)
{
    entry->size = S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0;
    entry->stamp = stamp_of(status);
    entry->mtime = nanoseconds(status->st_mtim);
    entry->ctime = nanoseconds(status->st_ctim);
    entry->mode = status->st_mode;
    entry->uid = status->st_uid;
    entry->gid = status->st_gid;
    entry->inode = status->st_ino;
}

static int rank(char character)
{
    return character == '/' ? 1 : character ? (unsigned char)character + 1 : 0;
}

int compare_paths(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return rank(*a) - rank(*b);
}

/* The index at which `path` is or belongs. */
static size_t position(const struct listing *listing, const char *path)
{
    size_t low = 0, high = listing->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_paths(listing->entries[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void entry_free(struct listing_entry *entry)
{
    free(entry->path);
    free(entry->detail);
}

static struct listing_entry *insert(struct listing *listing, size_t index, char *path)
{
    listing->entries =
        room_for_one_more(listing->entries, listing->count, sizeof(struct listing_entry));
    struct listing_entry *entry = &listing->entries[index];
    memmove(entry + 1, entry, (listing->count++ - index) * sizeof *entry);
    *entry = (struct listing_entry){0};
    entry->path = path;
    return entry;
}

struct listing_entry *listing_append(struct listing *listing, char *path)
{
    return insert(listing, listing->count, path);
}

static void remove_subtree(struct listing *listing, struct listing_entry *first)
{
    struct listing_entry *after = listing_after(listing, first);
    for (struct listing_entry *entry = first; entry < after; entry++)
        entry_free(entry);
    memmove(first, after, (size_t)(listing->entries + listing->count - after) * sizeof *first);
    listing->count -= (size_t)(after - first);
}

struct listing_entry *listing_put(struct listing *listing, char *path)
{
    const struct listing_entry *parent = listing_parent(listing, path);
    if (!parent || !S_ISDIR(parent->mode)) {
        struct listing_entry *made = listing_put(listing, path_directory(path));
        const struct listing_entry *root = listing->entries;
        made->mode = root->mode;
        made->uid = root->uid;
        made->gid = root->gid;
        made->mtime = root->mtime;
        made->detail = copy_string(root->detail);
    }
    struct listing_entry *old = listing_find(listing, path);
    if (old)
        remove_subtree(listing, old);
    return insert(listing, position(listing, path), path);
}

void listing_drop_missing(struct listing *listing)
{
    size_t kept = 0;
    EACH_ENTRY (entry, listing) {
        if (!entry->inode)
            entry_free(entry);
        else
            listing->entries[kept++] = *entry;
    }
    listing->count = kept;
}

void listing_free(struct listing *listing)
{
    EACH_ENTRY (entry, listing)
        entry_free(entry);
    free(listing->entries);
    *listing = (struct listing){0};
}

struct listing_entry *listing_find(const struct listing *listing, const char *path)
{
    size_t at = position(listing, path);
    struct listing_entry *entry = at < listing->count ? &listing->entries[at] : NULL;
    return entry && same_string(entry->path, path) ? entry : NULL;
}

struct listing_entry *listing_parent(const struct listing *listing, const char *path)
{
    if (!strchr(path, '/'))
        return listing->entries;
    AUTO_FREE char *directory = path_directory(path);
    return listing_find(listing, directory);
}

struct listing_entry *listing_after(const struct listing *listing, struct listing_entry *entry)
{
    struct listing_entry *after = entry + 1, *end = listing->entries + listing->count;
    while (after < end && (!*entry->path || path_below(after->path, entry->path)))
        after++;
    return after;
}

bool listing_reaches(const struct listing *listing, const char *path)
{
    if (listing_find(listing, path))
        return true;
    size_t at = position(listing, path);
    const struct listing_entry *before = at ? &listing->entries[at - 1] : NULL;
    return before && S_ISLNK(before->mode) && path_below(path, before->path);
}

struct snapshot_id listing_id(const struct listing *listing)
{
    AUTO_BUFFER struct buffer all = {0};
    EACH_ENTRY (entry, listing) {
        uint64_t facts[] = {htole64((uint64_t)entry->role << 32 | entry->mode),
                            htole64((uint64_t)entry->uid << 32 | entry->gid), htole64(entry->hash)};
        const char *detail = entry->detail ? entry->detail : "";
        buffer_add(&all, facts, sizeof facts);
        buffer_add(&all, entry->path, strlen(entry->path) + 1);
        buffer_add(&all, detail, strlen(detail) + 1);
    }
    struct snapshot_id id;
    snprintf(id.text, sizeof id.text, "%012" PRIx64, XXH3_64bits(all.bytes, all.length) >> 16);
    return id;
}

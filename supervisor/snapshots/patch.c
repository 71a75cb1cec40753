#include "supervisor/snapshots/patch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fs/file.h"
#include "supervisor/snapshots/content.h"
#include "supervisor/source/acl.h"

enum {
    MANY_FILES = 200
};

/* What each wanted entry needs. */
enum need {
    NEEDS_NOTHING,
    NEEDS_MAKING,
    NEEDS_SEALING, /* a directory that is there, but differs or is about to */
};

/* A part of the files to be made, for one thread. */
struct share {
    const struct patch *patch;
    const enum need *needs;
    size_t first, end;
    struct cursor tree, base, source;
    struct copy_error error;
};

static bool can_stay(const struct listing_entry *present, const struct listing_entry *wanted)
{
    if (S_ISDIR(present->mode) || S_ISDIR(wanted->mode))
        return S_ISDIR(present->mode) && S_ISDIR(wanted->mode);
    return wanted->inode && wanted->inode == present->inode;
}

static bool is_sealed(const struct listing_entry *present, const struct listing_entry *wanted)
{
    return present->mode == wanted->mode && present->mtime == wanted->mtime &&
           same_string(present->detail, wanted->detail) &&
           (geteuid() != 0 || (present->uid == wanted->uid && present->gid == wanted->gid));
}

/* Makes the directory that holds `path` writable, unless it is new or that was done. */
static bool unseal_parent(const struct patch *patch, enum need *needs, bool *writable,
                          const char *path)
{
    const struct listing_entry *parent = listing_parent(patch->wanted, path);
    errno = EINVAL;
    if (!parent)
        return false;
    size_t index = (size_t)(parent - patch->wanted->entries);
    if (needs[index] == NEEDS_MAKING || writable[index])
        return true;
    needs[index] = NEEDS_SEALING;
    writable[index] = true;
    AUTO_CLOSE int fd = open_directory(patch->tree, parent->path);
    return fd >= 0 && fchmod(fd, S_IRWXU) == 0;
}

/* Works out the needs, removes what is in the way, and makes the directories. */
static bool lay_out(const struct patch *patch, const struct listing *present, enum need *needs,
                    struct copy_error *error)
{
    const struct listing *wanted = patch->wanted;
    AUTO_FREE bool *writable = allocate(wanted->count, sizeof(bool));
    AUTO_CURSOR struct cursor cursor = {.root = patch->tree};
    for (size_t i = 0; i < wanted->count; i++)
        needs[i] = NEEDS_MAKING;
    size_t at = 0;
    EACH_ENTRY (entry, present) {
        const struct listing_entry *match = listing_seek(wanted, &at, entry->path);
        if (match && can_stay(entry, match)) {
            bool differs = S_ISDIR(entry->mode) && !is_sealed(entry, match);
            needs[match - wanted->entries] = differs ? NEEDS_SEALING : NEEDS_NOTHING;
            continue;
        }
        if (!unseal_parent(patch, needs, writable, entry->path) ||
            !delete_tree(cursor_parent(&cursor, entry->path), path_name(entry->path)))
            return fail_to(error, "remove the old copy of", entry->path);
        entry = listing_after(present, entry) - 1;
    }
    for (size_t i = 1; i < wanted->count; i++) {
        const struct listing_entry *entry = &wanted->entries[i];
        if (needs[i] != NEEDS_MAKING)
            continue;
        if (!unseal_parent(patch, needs, writable, entry->path) ||
            (S_ISDIR(entry->mode) &&
             mkdirat(cursor_parent(&cursor, entry->path), path_name(entry->path), S_IRWXU) < 0))
            return fail_to(error, "store a copy of", entry->path);
    }
    return true;
}

/* The base's owner may have put another file there since it was verified. */
static bool link_file(struct share *share, int directory, const struct listing_entry *entry)
{
    const char *name = path_name(entry->path);
    struct stat linked;
    if (linkat(cursor_parent(&share->base, entry->path), name, directory, name, 0) < 0)
        return false;
    if (fstatat(directory, name, &linked, AT_SYMLINK_NOFOLLOW) == 0 &&
        linked.st_ino == entry->inode)
        return true;
    unlinkat(directory, name, 0);
    return false;
}

static bool fill_from_source(struct share *share, int fd, struct listing_entry *entry)
{
    const struct patch *patch = share->patch;
    if (!entry->stamp)
        return true;
    AUTO_CLOSE int from = open_source_file(patch->source, &share->source, entry, &share->error);
    if (from < 0)
        return false;
    free(entry->detail);
    entry->detail = acl_read(from);
    /* An entry that was to be linked has the size of its copy, which may have a new "#!" line. */
    struct stat status;
    if (entry->inode && fstat(from, &status) == 0)
        entry->size = (uint64_t)status.st_size;
    struct content_transfer transfer = {from, fd, patch->progress, &patch->source->paths,
                                        patch->wanted};
    return content_transfer(&transfer, entry, &share->error);
}

static bool fill_from_base(struct share *share, int fd, struct listing_entry *entry)
{
    AUTO_CLOSE int from =
        open_file(cursor_parent(&share->base, entry->path), path_name(entry->path));
    if (from < 0)
        return fail_to(&share->error, "read the snapshot's", entry->path);
    uint64_t expected = entry->hash;
    struct content_transfer transfer = {from, fd, .progress = share->patch->progress};
    return content_transfer(&transfer, entry, &share->error) &&
           (entry->hash == expected ||
            FAIL_COPY(&share->error, "%s has changed in the snapshot", entry->path));
}

static bool make_file(struct share *share, struct listing_entry *entry)
{
    int directory = cursor_parent(&share->tree, entry->path);
    const char *name = path_name(entry->path);
    if (entry->inode && link_file(share, directory, entry))
        return true;
    if (S_ISLNK(entry->mode))
        return symlinkat(entry->detail, directory, name) == 0 ||
               fail_to(&share->error, "store a copy of", entry->path);
    AUTO_CLOSE int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (fd < 0)
        return fail_to(&share->error, "store a copy of", entry->path);
    return (share->patch->source ? fill_from_source : fill_from_base)(share, fd, entry) &&
           (content_seal(fd, entry) ||
            fail_to(&share->error, "set the permissions of the copy of", entry->path));
}

static void make_share(void *context)
{
    struct share *share = context;
    const struct patch *patch = share->patch;
    share->tree.root = patch->tree;
    share->base.root = patch->base;
    share->source.root = patch->source ? patch->source->route.fd : -1;
    for (size_t i = share->first; i < share->end; i++) {
        struct listing_entry *entry = &patch->wanted->entries[i];
        if (share->needs[i] != NEEDS_MAKING || S_ISDIR(entry->mode))
            continue;
        if (!may_go_on(patch->progress, &share->error) || !make_file(share, entry))
            break;
        patch->progress->files++;
    }
    cursor_close(&share->tree);
    cursor_close(&share->base);
    cursor_close(&share->source);
}

static bool make_files(const struct patch *patch, const enum need *needs, struct copy_error *error)
{
    uint64_t files = 0, bytes = 0;
    size_t count = patch->wanted->count, middle = 0;
    for (size_t i = 0; i < count; i++) {
        const struct listing_entry *entry = &patch->wanted->entries[i];
        if (needs[i] == NEEDS_MAKING && !S_ISDIR(entry->mode)) {
            files++;
            bytes += entry->inode || !S_ISREG(entry->mode) ? 0 : entry->size;
        }
    }
    for (uint64_t passed = 0; passed < files / 2; middle++)
        passed += needs[middle] == NEEDS_MAKING && !S_ISDIR(patch->wanted->entries[middle].mode);
    patch->progress->files = patch->progress->bytes = 0;
    patch->progress->total_files = files;
    patch->progress->total_bytes = bytes;

    struct share first = {patch, needs, .end = middle};
    struct share second = {patch, needs, .first = middle, .end = count};
    run_both(files >= MANY_FILES, make_share, &first, make_share, &second);
    struct share *failed = first.error.failure.text ? &first : &second;
    copy_error_free(error);
    *error = failed->error;
    copy_error_free(failed == &first ? &second.error : &first.error);
    return !error->failure.text;
}

static bool seal_directories(const struct patch *patch, const enum need *needs,
                             struct copy_error *error)
{
    for (size_t i = patch->wanted->count; i--;) {
        const struct listing_entry *entry = &patch->wanted->entries[i];
        if (needs[i] == NEEDS_NOTHING || !S_ISDIR(entry->mode))
            continue;
        AUTO_CLOSE int fd = open_directory(patch->tree, entry->path);
        if (fd >= 0 && needs[i] == NEEDS_SEALING)
            acl_remove(fd);
        if (fd < 0 || !content_seal(fd, entry))
            return fail_to(error, "set the permissions of the copy of", entry->path);
    }
    return true;
}

bool patch_tree(const struct patch *patch, const struct listing *present, struct copy_error *error)
{
    AUTO_FREE enum need *needs = allocate(patch->wanted->count, sizeof *needs);
    return lay_out(patch, present, needs, error) && make_files(patch, needs, error) &&
           seal_directories(patch, needs, error);
}

/* Turns a tree, whatever is in it, into the one that a listing describes, at a cost that follows
 * the difference. Nobody else may be able to reach the tree. */
#include "supervisor/snapshots/internal.h"
#include "supervisor/source/acl.h"

/* What each wanted entry needs. */
enum need {
    NEEDS_NOTHING,
    NEEDS_MAKING,
    NEEDS_SEALING, /* a directory that is there, but differs or is about to */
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

static bool make_directory(const struct patch *patch, const char *path)
{
    AUTO_CLOSE int parent = open_parent(patch->tree, path);
    return parent >= 0 && mkdirat(parent, path_name(path), S_IRWXU) == 0;
}

/* Works out the needs, removes what is in the way, and makes the directories. */
static bool lay_out(const struct patch *patch, const struct listing *present, enum need *needs)
{
    const struct listing *wanted = patch->wanted;
    AUTO_FREE bool *writable = allocate(wanted->count, sizeof(bool));
    for (size_t i = 0; i < wanted->count; i++)
        needs[i] = NEEDS_MAKING;
    EACH_ENTRY (entry, present) {
        const struct listing_entry *match = listing_find(wanted, entry->path);
        if (match && can_stay(entry, match)) {
            bool differs = S_ISDIR(entry->mode) && !is_sealed(entry, match);
            needs[match - wanted->entries] = differs ? NEEDS_SEALING : NEEDS_NOTHING;
            continue;
        }
        AUTO_CLOSE int parent = open_parent(patch->tree, entry->path);
        if (parent < 0 || !unseal_parent(patch, needs, writable, entry->path) ||
            !delete_tree(parent, path_name(entry->path)))
            return fail_to(patch->task, "remove the old copy of", entry->path);
        entry = listing_after(present, entry) - 1;
    }
    for (size_t i = 1; i < wanted->count; i++) {
        const struct listing_entry *entry = &wanted->entries[i];
        if (needs[i] != NEEDS_MAKING)
            continue;
        if (!unseal_parent(patch, needs, writable, entry->path) ||
            (S_ISDIR(entry->mode) && !make_directory(patch, entry->path)))
            return fail_to(patch->task, "store a copy of", entry->path);
    }
    return true;
}

/* The base's owner may have put another file there since it was verified. */
static bool link_file(const struct patch *patch, int directory, const struct listing_entry *entry)
{
    const char *name = path_name(entry->path);
    struct stat linked;
    AUTO_CLOSE int base = open_parent(patch->base, entry->path);
    if (linkat(base, name, directory, name, 0) < 0)
        return false;
    if (fstatat(directory, name, &linked, AT_SYMLINK_NOFOLLOW) == 0 &&
        linked.st_ino == entry->inode)
        return true;
    unlinkat(directory, name, 0);
    return false;
}

static bool fill_from_base(const struct patch *patch, int fd, struct listing_entry *entry)
{
    AUTO_CLOSE int from = open_file(patch->base, entry->path);
    if (from < 0)
        return fail_to(patch->task, "read the snapshot's", entry->path);
    uint64_t expected = entry->hash;
    return content_transfer(from, fd, entry, patch->task) &&
           (entry->hash == expected ||
            FAIL_COPY(patch->task, "%s has changed in the snapshot", entry->path));
}

static bool make_file(const struct patch *patch, struct listing_entry *entry)
{
    AUTO_CLOSE int directory = open_parent(patch->tree, entry->path);
    if (directory < 0)
        return fail_to(patch->task, "store a copy of", entry->path);
    const char *name = path_name(entry->path);
    if (entry->inode && link_file(patch, directory, entry))
        return true;
    if (S_ISLNK(entry->mode))
        return symlinkat(entry->detail, directory, name) == 0 ||
               fail_to(patch->task, "store a copy of", entry->path);
    AUTO_CLOSE int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (fd < 0)
        return fail_to(patch->task, "store a copy of", entry->path);
    bool filled = patch->source ? !entry->stamp || content_from_source(patch->source, fd, entry)
                                : fill_from_base(patch, fd, entry);
    return filled && (content_seal(fd, entry) ||
                      fail_to(patch->task, "set the permissions of the copy of", entry->path));
}

struct file_work {
    const struct patch *patch;
    const enum need *needs;
    atomic_size_t halves_begun;
};

static bool make_half(void *context, struct copy_task *task)
{
    struct file_work *work = context;
    struct patch patch = *work->patch;
    struct source_reader source = patch.source ? *patch.source : (struct source_reader){0};
    patch.task = source.task = task;
    patch.source = patch.source ? &source : NULL;
    size_t half = work->halves_begun++, count = patch.wanted->count;
    for (size_t i = half * count / 2; i < (half + 1) * count / 2; i++) {
        struct listing_entry *entry = &patch.wanted->entries[i];
        if (work->needs[i] != NEEDS_MAKING || S_ISDIR(entry->mode))
            continue;
        if (!may_go_on(task) || !make_file(&patch, entry))
            return false;
        progress_of(task)->files++;
    }
    return true;
}

static bool make_files(const struct patch *patch, const enum need *needs)
{
    struct copy_progress *progress = &patch->task->progress;
    uint64_t files = 0, bytes = 0;
    EACH_ENTRY (entry, patch->wanted) {
        if (needs[entry - patch->wanted->entries] == NEEDS_MAKING && !S_ISDIR(entry->mode)) {
            files++;
            bytes += entry->inode || !S_ISREG(entry->mode) ? 0 : entry->size;
        }
    }
    progress->files = progress->bytes = 0;
    progress->total_files = files;
    progress->total_bytes = bytes;
    struct file_work work = {patch, needs, 0};
    return run_both(patch->task, files >= LARGE_TREE, make_half, make_half, &work);
}

static bool seal_directories(const struct patch *patch, const enum need *needs)
{
    for (size_t i = patch->wanted->count; i--;) {
        const struct listing_entry *entry = &patch->wanted->entries[i];
        if (needs[i] == NEEDS_NOTHING || !S_ISDIR(entry->mode))
            continue;
        AUTO_CLOSE int fd = open_directory(patch->tree, entry->path);
        if (fd >= 0 && needs[i] == NEEDS_SEALING)
            acl_remove(fd);
        if (fd < 0 || !content_seal(fd, entry))
            return fail_to(patch->task, "set the permissions of the copy of", entry->path);
    }
    return true;
}

bool patch_tree(const struct patch *patch, const struct listing *present)
{
    AUTO_FREE enum need *needs = allocate(patch->wanted->count, sizeof *needs);
    return lay_out(patch, present, needs) && make_files(patch, needs) &&
           seal_directories(patch, needs);
}

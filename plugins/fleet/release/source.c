#include "plugins/fleet/release/source.h"

#include "fs/links.h"
#include "plugins/fleet/release/tree.h"

#define COPY_NAME ".molt-fleet-copy"

int source_open(const char *path, char **error)
{
    struct link_owners links = {0};
    AUTO_CLOSE int end = open_noting_links(path, &links);
    if (links.several)
        errno = EPERM;
    AUTO_CLOSE int source = end < 0 || links.several ? -1 : open_directory(end, "");
    struct stat status;
    if (source < 0 || fstat(source, &status) < 0)
        set_error(error, "cannot open the source %s: %m", path);
    else if (links.last && status.st_uid != links.last)
        set_error(error, "a link of user %u leads from %s to a directory that is not theirs",
                  links.last, path);
    else
        return take_fd(&source);
    return -1;
}

static bool same_content(const struct tree_entry *fresh, int parent)
{
    AUTO_CLOSE int a = open_file(fresh->directory, fresh->name);
    AUTO_CLOSE int b = open_file(parent, fresh->name);
    char blocks[2][1 << 15];
    for (;;) {
        ssize_t got = read(a, blocks[0], sizeof blocks[0]);
        if (got < 0 || read(b, blocks[1], sizeof blocks[1]) != got ||
            memcmp(blocks[0], blocks[1], (size_t)got) != 0)
            return false;
        if (!got)
            return true;
    }
}

/* Leaving such a file alone keeps the cost of the next snapshot to what changed. */
static bool is_unchanged(const struct tree_entry *fresh, int parent, const struct stat *old)
{
    if (old->st_mode != fresh->status.st_mode || old->st_size != fresh->status.st_size)
        return false;
    if (S_ISREG(old->st_mode))
        return old->st_uid == fresh->status.st_uid && same_content(fresh, parent);
    AUTO_FREE char *wanted = read_link(fresh->directory, fresh->name);
    AUTO_FREE char *found = read_link(parent, fresh->name);
    return wanted && same_string(wanted, found);
}

static bool take_rights(int fd, const struct stat *like)
{
    return (geteuid() != 0 || fchown(fd, like->st_uid, like->st_gid) == 0) &&
           fchmod(fd, like->st_mode & ACCESSPERMS) == 0;
}

static bool copy_link(const struct tree_entry *fresh, int parent)
{
    AUTO_FREE char *target = read_link(fresh->directory, fresh->name);
    return target && symlinkat(target, parent, COPY_NAME) == 0 &&
           (geteuid() != 0 || fchownat(parent, COPY_NAME, fresh->status.st_uid,
                                       fresh->status.st_gid, AT_SYMLINK_NOFOLLOW) == 0);
}

static bool copy_file(const struct tree_entry *fresh, int parent)
{
    AUTO_CLOSE int from = open_file(fresh->directory, fresh->name);
    AUTO_CLOSE int to = openat(parent, COPY_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, fresh->status.st_mtim};
    return from >= 0 && to >= 0 && copy_content(from, to, fresh->status.st_size) &&
           take_rights(to, &fresh->status) && futimens(to, times) == 0 && fsync(to) == 0;
}

/* A source that is a mount point has nothing beside it on the same file system. */
static bool move_in(const struct tree_entry *fresh, int parent)
{
    if (renameat(fresh->directory, fresh->name, parent, fresh->name) == 0)
        return true;
    if (errno != EXDEV)
        return false;
    unlinkat(parent, COPY_NAME, 0);
    return (S_ISLNK(fresh->status.st_mode) ? copy_link : copy_file)(fresh, parent) &&
           renameat(parent, COPY_NAME, parent, fresh->name) == 0;
}

static bool set_directory_rights(const struct tree_entry *fresh, int parent)
{
    AUTO_CLOSE int fd = open_directory(parent, fresh->name);
    return fd >= 0 && take_rights(fd, &fresh->status);
}

/* One on the way to persisted data has the rights that the node gave it. */
static bool keep_directory(const struct source_update *update, const struct tree_entry *fresh,
                           int parent, const struct stat *old)
{
    return !((old->st_mode ^ fresh->status.st_mode) & 0555) ||
           leads_to(fresh->path, update->spared) || set_directory_rights(fresh, parent);
}

static bool place(const struct source_update *update, const struct tree_entry *fresh, int parent)
{
    bool is_directory = S_ISDIR(fresh->status.st_mode);
    struct stat old;
    if (fstatat(parent, fresh->name, &old, AT_SYMLINK_NOFOLLOW) == 0) {
        bool was_directory = S_ISDIR(old.st_mode);
        if (is_directory && was_directory)
            return keep_directory(update, fresh, parent, &old);
        if (is_unchanged(fresh, parent, &old))
            return true;
        if (is_directory != was_directory &&
            unlinkat(parent, fresh->name, was_directory ? AT_REMOVEDIR : 0) < 0)
            return false;
    }
    if (!is_directory)
        return move_in(fresh, parent);
    return mkdirat(parent, fresh->name, 0700) == 0 && set_directory_rights(fresh, parent);
}

static enum walk_next put_entry(void *context, const struct tree_entry *fresh, char **error)
{
    const struct source_update *update = context;
    AUTO_CLOSE int parent = open_parent(update->source, fresh->path);
    if (parent >= 0 && place(update, fresh, parent))
        return WALK_ON;
    set_error(error, "cannot put %s in the source: %m", fresh->path);
    return WALK_FAILED;
}

static enum walk_next check_entry(void *context, const struct tree_entry *fresh, char **error)
{
    const struct source_update *update = context;
    if (!leads_to(fresh->path, update->spared))
        return WALK_PAST;
    AUTO_CLOSE int parent = open_parent(update->source, fresh->path);
    struct stat old;
    if (fstatat(parent, fresh->name, &old, AT_SYMLINK_NOFOLLOW) < 0 ||
        (S_ISDIR(old.st_mode) && S_ISDIR(fresh->status.st_mode)) ||
        is_unchanged(fresh, parent, &old))
        return WALK_ON;
    set_error(error, "it would replace %s, which leads to a persisted path", fresh->path);
    return WALK_FAILED;
}

static bool remove_stale(const struct source_update *update, const char *path, char **error)
{
    if (lies_within(path, update->spared) || leads_to(path, update->spared))
        return true;
    AUTO_CLOSE int parent = open_parent(update->source, path);
    const char *name = path_name(path);
    if (parent >= 0 && (unlinkat(parent, name, 0) == 0 ||
                        (errno == EISDIR && unlinkat(parent, name, AT_REMOVEDIR) == 0)))
        return true;
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENOTEMPTY ||
           FAIL(error, "cannot remove %s from the source: %m", path);
}

bool source_update(const struct source_update *update, char **error)
{
    if (!tree_walk(update->staging, check_entry, (void *)update, error))
        return false;
    for (size_t i = update->stale->count; i-- > 0;)
        if (!remove_stale(update, update->stale->items[i], error))
            return false;
    return tree_walk(update->staging, put_entry, (void *)update, error);
}

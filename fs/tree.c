#include "fs/tree.h"

#include <linux/openat2.h>
#include <sys/syscall.h>

enum {
    READ_STEP = 32 * 1024,
    MOST_DELETED_DEPTH = 2 * MOST_DEPTH, /* each level holds a descriptor */
};

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct dirent64 *const *)a)->d_name,
                  (*(const struct dirent64 *const *)b)->d_name);
}

bool children_read(int directory, struct children *children)
{
    struct buffer *records = &children->records;
    ssize_t got;
    do {
        if ((got = getdents64(directory, buffer_reserve(records, READ_STEP), READ_STEP)) < 0)
            return false;
        buffer_grew(records, (size_t)got);
    } while (got && !children->only_some);
    size_t most = records->length / offsetof(struct dirent64, d_name);
    children->items = reallocate(NULL, most, sizeof(struct dirent64 *));
    for (size_t at = 0; at < records->length;) {
        const struct dirent64 *child = (const void *)(records->bytes + at);
        if (strcmp(child->d_name, ".") != 0 && strcmp(child->d_name, "..") != 0)
            children->items[children->count++] = child;
        at += child->d_reclen;
    }
    qsort(children->items, children->count, sizeof(struct dirent64 *), by_name);
    return true;
}

void children_free(struct children *children)
{
    buffer_free(&children->records);
    free(children->items);
    *children = (struct children){0};
}

int open_beneath(int root, const char *path, int flags)
{
    /* A tree may be deeper than one call can name. */
    const char *slash = strlen(path) >= PATH_MAX ? memrchr(path, '/', PATH_MAX) : NULL;
    if (slash) {
        AUTO_FREE char *start = copy_bytes(path, (size_t)(slash - path));
        AUTO_CLOSE int part =
            open_beneath(root, start, O_PATH | O_DIRECTORY | (flags & O_NOFOLLOW));
        return part < 0 ? -1 : open_beneath(part, slash + 1, flags);
    }
    struct open_how how = {.flags = (unsigned)(flags | O_CLOEXEC),
                           .resolve =
                               RESOLVE_BENEATH | (flags & O_NOFOLLOW ? RESOLVE_NO_SYMLINKS : 0)};
    int fd = (int)syscall(SYS_openat2, root, *path ? path : ".", &how, sizeof how);
    if (fd < 0 && errno == ELOOP && (flags & O_NOFOLLOW) && (flags & O_DIRECTORY))
        errno = ENOTDIR;
    return fd;
}

int open_directory(int root, const char *path)
{
    return open_beneath(root, path, DIRECTORY_FLAGS);
}

int open_parent(int root, const char *path)
{
    AUTO_FREE char *directory = path_directory(path);
    return open_beneath(root, directory, O_PATH | O_DIRECTORY | O_NOFOLLOW);
}

int open_file(int root, const char *path)
{
    return open_beneath(root, path, FILE_FLAGS);
}

char *read_link(int directory, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(directory, name, target, sizeof target);
    return length < 0 ? NULL : copy_bytes(target, (size_t)length);
}

static bool delete_at_depth(int directory, const char *name, unsigned depth)
{
    if (unlinkat(directory, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR || depth > MOST_DELETED_DEPTH)
        return false;
    AUTO_CLOSE int fd = openat(directory, name, DIRECTORY_FLAGS);
    AUTO_CHILDREN struct children children = {0};
    if (fd < 0 || (geteuid() != 0 && fchmod(fd, S_IRWXU) < 0) || !children_read(fd, &children))
        return false;
    for (size_t i = 0; i < children.count; i++)
        if (!delete_at_depth(fd, children.items[i]->d_name, depth + 1))
            return false;
    return unlinkat(directory, name, AT_REMOVEDIR) == 0;
}

bool delete_tree(int directory, const char *name)
{
    return delete_at_depth(directory, name, 0);
}

bool move_tree(const char *from, const char *to)
{
    if (rename(from, to) == 0)
        return true;
    if (errno != EACCES)
        return false;
    /* A directory must be writable to get a new parent. */
    AUTO_CLOSE int fd = open(from, DIRECTORY_FLAGS);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || fchmod(fd, status.st_mode | S_IWUSR) < 0)
        return false;
    bool moved = rename(from, to) == 0;
    return fchmod(fd, status.st_mode) == 0 && moved;
}

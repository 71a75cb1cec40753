#include "fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.h"

enum {
    READ_STEP = 32 * 1024,
    DIRECTORY_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
};

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct dirent64 *const *)a)->d_name,
                  (*(const struct dirent64 *const *)b)->d_name);
}

bool children_read(int directory, struct children *children)
{
    struct buffer *records = &children->records;
    for (ssize_t got; (got = getdents64(directory, buffer_reserve(records, READ_STEP), READ_STEP));
         buffer_grew(records, (size_t)got))
        if (got < 0)
            return false;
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

int open_directory(int root, const char *path)
{
    if (!strchr(path, '/'))
        return openat(root, *path ? path : ".", DIRECTORY_FLAGS);
    AUTO_FREE char *names = copy_string(path);
    int fd = -1;
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        AUTO_CLOSE int parent = fd;
        fd = openat(parent < 0 ? root : parent, name, DIRECTORY_FLAGS);
        if (fd < 0)
            break;
    }
    return fd;
}

int open_file(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

char *read_link(int directory, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(directory, name, target, sizeof target);
    return length < 0 ? NULL : copy_bytes(target, (size_t)length);
}

int cursor_parent(struct cursor *cursor, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return cursor->root;
    size_t length = (size_t)(slash - path);
    if (cursor->directory && strncmp(cursor->directory, path, length) == 0 &&
        !cursor->directory[length])
        return cursor->fd;
    cursor_close(cursor);
    AUTO_FREE char *directory = copy_bytes(path, length);
    cursor->fd = open_directory(cursor->root, directory);
    if (cursor->fd >= 0)
        cursor->directory = take_pointer(&directory);
    return cursor->fd;
}

void cursor_close(struct cursor *cursor)
{
    if (cursor->directory)
        close_at(&cursor->fd);
    free(take_pointer(&cursor->directory));
}

static bool delete_at_depth(int directory, const char *name, unsigned depth)
{
    if (unlinkat(directory, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR || depth > MOST_DEPTH)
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

#include "plugins/fleet/release/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"

int open_subdirectory(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int open_parent(int root, const char *path)
{
    AUTO_FREE char *names = copy_string(path);
    int directory = open_subdirectory(root, ".");
    for (char *rest = names, *name; directory >= 0 && (name = strsep(&rest, "/")) && rest;) {
        AUTO_CLOSE int above = directory;
        directory = open_subdirectory(above, name);
    }
    return directory;
}

char *read_link(int directory, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(directory, name, target, sizeof target);
    return length < 0 ? NULL : copy_bytes(target, (size_t)length);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void paths_sort(struct strings *paths)
{
    if (!paths->count)
        return;
    qsort(paths->items, paths->count, sizeof(char *), compare_paths);
    size_t kept = 1;
    for (size_t i = 1; i < paths->count; i++) {
        if (same_string(paths->items[i], paths->items[kept - 1]))
            free(paths->items[i]);
        else
            paths->items[kept++] = paths->items[i];
    }
    paths->items[paths->count = kept] = NULL;
}

bool sorted_paths_have(const struct strings *paths, const char *path)
{
    return paths->count && bsearch(&path, paths->items, paths->count, sizeof path, compare_paths);
}

static bool list_names(int directory, struct strings *names)
{
    AUTO_CLOSE int fd = open_subdirectory(directory, ".");
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return false;
    take_fd(&fd);
    for (struct dirent *child; errno = 0, (child = readdir(stream));)
        if (!same_string(child->d_name, ".") && !same_string(child->d_name, ".."))
            strings_add(names, child->d_name);
    int cause = errno;
    closedir(stream);
    paths_sort(names);
    errno = cause;
    return !cause;
}

static bool walk(int directory, const char *above, visitor *visit, void *context, char **error)
{
    AUTO_STRINGS struct strings names = {0};
    if (directory < 0 || !list_names(directory, &names))
        return FAIL(error, "cannot list %s: %m", *above ? above : "the top directory");
    EACH_STRING (name, &names) {
        AUTO_FREE char *path = format("%s%s%s", above, *above ? "/" : "", name);
        struct tree_entry entry = {.directory = directory, .name = name, .path = path};
        if (fstatat(directory, name, &entry.status, AT_SYMLINK_NOFOLLOW) < 0)
            return FAIL(error, "cannot read %s: %m", path);
        enum visit next = visit(context, &entry, error);
        if (next == VISIT_FAILED)
            return false;
        if (next == VISIT_PAST || !S_ISDIR(entry.status.st_mode))
            continue;
        AUTO_CLOSE int child = open_subdirectory(directory, name);
        if (!walk(child, path, visit, context, error))
            return false;
    }
    return true;
}

bool tree_walk(int root, visitor *visit, void *context, char **error)
{
    return walk(root, "", visit, context, error);
}

static enum visit add_path(void *paths, const struct tree_entry *entry, char **error)
{
    (void)error;
    strings_add(paths, entry->path);
    return VISIT_ON;
}

bool tree_list(int root, struct strings *paths, char **error)
{
    return tree_walk(root, add_path, paths, error);
}

bool tree_remove(int directory, const char *name)
{
    if (unlinkat(directory, name, 0) == 0 || errno == ENOENT)
        return true;
    AUTO_CLOSE int fd = open_subdirectory(directory, name);
    AUTO_STRINGS struct strings names = {0};
    if (fd < 0 || !list_names(fd, &names))
        return false;
    EACH_STRING (child, &names)
        if (!tree_remove(fd, child))
            return false;
    return unlinkat(directory, name, AT_REMOVEDIR) == 0;
}

bool lies_within(const char *path, const struct strings *paths)
{
    EACH_STRING (other, paths)
        if (path_below(path, other))
            return true;
    return false;
}

bool leads_to(const char *path, const struct strings *paths)
{
    EACH_STRING (other, paths)
        if (path_below(other, path))
            return true;
    return false;
}

#include "plugins/fleet/release/tree.h"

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

static bool walk(int parent, const char *name, const char *above, visitor *visit, void *context,
                 char **error)
{
    AUTO_CLOSE int fd = open_directory(parent, name);
    AUTO_CHILDREN struct children children = {0};
    if (fd < 0 || !children_read(fd, &children))
        return FAIL(error, "cannot list %s: %m", *above ? above : "the top directory");
    for (size_t i = 0; i < children.count; i++) {
        const char *child = children.items[i]->d_name;
        AUTO_FREE char *path = path_join(above, child);
        struct tree_entry entry = {.directory = fd, .name = child, .path = path};
        if (fstatat(fd, child, &entry.status, AT_SYMLINK_NOFOLLOW) < 0)
            return FAIL(error, "cannot read %s: %m", path);
        enum walk_next next = visit(context, &entry, error);
        if (next == WALK_FAILED)
            return false;
        if (next == WALK_ON && S_ISDIR(entry.status.st_mode) &&
            !walk(fd, child, path, visit, context, error))
            return false;
    }
    return true;
}

bool tree_walk(int root, visitor *visit, void *context, char **error)
{
    return walk(root, "", "", visit, context, error);
}

static enum walk_next add_path(void *paths, const struct tree_entry *entry, char **error)
{
    (void)error;
    strings_add(paths, entry->path);
    return WALK_ON;
}

bool tree_list(int root, struct strings *paths, char **error)
{
    return tree_walk(root, add_path, paths, error);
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

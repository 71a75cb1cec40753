/* From a tree to its listing: directories, files and links, and nothing else. */
#include "supervisor/source/acl.h"
#include "supervisor/source/reader.h"
#include "supervisor/source/writers.h"

static bool add_directory(struct tree_scan *scan, int parent, const char *name, char *path);

/* What vanishes or changes its type under the scan is left out; a second scan shows it. */
static bool vanished_or_fail(struct tree_scan *scan, const char *path)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EINVAL ||
           fail_to(scan->task, "read", path);
}

static bool add_child(struct tree_scan *scan, int directory, const char *directory_path,
                      const struct dirent64 *child)
{
    const struct source_reader *source = scan->source;
    const char *name = child->d_name;
    AUTO_FREE char *path = path_join(directory_path, name);
    struct stat status = {.st_mode = (mode_t)DTTOIF(child->d_type), .st_ino = child->d_ino};
    bool untyped = child->d_type == DT_UNKNOWN;
    if (untyped && fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return vanished_or_fail(scan, path);
    if (source && !selection_copies(&source->selection, path, S_ISDIR(status.st_mode))) {
        bool arriving = source->patient && is_rsync_temporary(name) &&
                        writers_at(directory, name) == WRITERS_SOME;
        return !arriving || fail_unsettled(scan->task, path);
    }
    if (S_ISDIR(status.st_mode))
        return add_directory(scan, directory, name, take_pointer(&path));

    char *target = NULL;
    if (!scan->names_only) {
        if (!untyped && fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return vanished_or_fail(scan, path);
        if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
            return true;
        if (S_ISLNK(status.st_mode) && !(target = read_link(directory, name)))
            return vanished_or_fail(scan, path);
    }
    struct listing_entry *entry = listing_append(scan->listing, take_pointer(&path));
    entry_describe(entry, &status);
    entry->detail = target;
    return true;
}

static bool add_children(struct tree_scan *scan, int directory, const char *path)
{
    AUTO_CHILDREN struct children children = {0};
    if (!children_read(directory, &children))
        return vanished_or_fail(scan, path);
    if (scan->listing->count + children.count > MOST_ENTRIES)
        return FAIL_COPY(
            scan->task,
            "there are more than %d files; name what the app does not need in `exclude`",
            MOST_ENTRIES);
    for (size_t i = 0; i < children.count; i++)
        if (!may_go_on(scan->task) || !add_child(scan, directory, path, children.items[i]))
            return false;
    return true;
}

/* A directory is described by the descriptor that is read, so that its owner and mode are those
 * that guarded its content. */
static bool add_directory(struct tree_scan *scan, int parent, const char *name, char *path)
{
    AUTO_FREE char *owned = path;
    if (scan->depth > MOST_DEPTH)
        return FAIL_COPY(scan->task, "directories nest more than %d deep at %.200s", MOST_DEPTH,
                         path);
    AUTO_CLOSE int fd = open_directory(parent, name);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return *path ? vanished_or_fail(scan, path) : fail_to(scan->task, "read", path);
    struct listing_entry *entry = listing_append(scan->listing, take_pointer(&owned));
    entry_describe(entry, &status);
    entry->detail = acl_read(fd);
    scan->depth++;
    bool added = add_children(scan, fd, path);
    scan->depth--;
    return added;
}

bool scan_tree(int root, struct tree_scan scan)
{
    return add_directory(&scan, root, "", copy_bytes("", 0));
}

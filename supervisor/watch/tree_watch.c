/* Watches every directory of a source that is copied. Watches are added a slice at a time. */
#include "supervisor/source/writers.h"
#include "supervisor/watch/internal.h"

static enum weight weigh(const struct tree_watch *tree, const char *path, uint32_t mask)
{
    bool directory = mask & IN_ISDIR;
    if (!selection_watches(&tree->selection, path, directory))
        return CHANGE_ASIDE;
    if (mask & IN_ATTRIB)
        return CHANGE_MINOR;
    bool ends = !directory && (mask & (IN_CLOSE_WRITE | IN_MOVED_TO));
    return ends && selection_is_trigger(&tree->selection, path) ? CHANGE_WHOLE : CHANGE_PART;
}

static void on_event(void *context, const struct watch_event *event)
{
    struct tree_watch *tree = context;
    if (!event->label || tree->way->moved || (!*event->name && *event->label))
        return;
    bool directory = (event->mask & IN_ISDIR) || !*event->name;
    AUTO_FREE char *path = path_join(event->label, event->name);
    bool copied = selection_copies(&tree->selection, path, directory);
    if (!copied && (directory || !is_rsync_temporary(event->name)))
        return;
    if (directory && (event->mask & (IN_MOVED_FROM | IN_MOVED_TO)))
        inotify_unsubscribe(&tree->listener, path);
    if (directory && (event->mask & (IN_CREATE | IN_MOVED_TO)) && !tree->watch_error) {
        strings_add(&tree->waiting, path);
        change_set_wake(tree->way->changes);
    }
    AUTO_FREE char *absolute = path_from(tree->root, path);
    if (!directory)
        change_set_track(tree->way->changes, absolute, event->mask);
    change_set_note(tree->way->changes, absolute,
                    copied ? weigh(tree, path, event->mask) : CHANGE_ASIDE);
}

static void stop_reading(struct tree_watch *tree)
{
    if (tree->reading)
        closedir(take_pointer(&tree->reading));
    replace_string(&tree->reading_path, NULL);
}

/* Half a tree's watches are of no use, and other apps may need them. */
static void give_up(struct tree_watch *tree, int cause)
{
    tree->watch_error = cause;
    strings_free(&tree->waiting);
    inotify_unsubscribe(&tree->listener, NULL);
}

/* The watch comes first, so that a subdirectory is either read or announced. */
static void start_reading(struct tree_watch *tree)
{
    size_t last = tree->waiting.count - 1;
    tree->reading_path = copy_string(tree->waiting.items[last]);
    strings_remove(&tree->waiting, last);
    AUTO_FREE char *absolute = path_from(tree->root, tree->reading_path);
    if (inotify_subscribe(&tree->listener, absolute, FILE_EVENTS, tree->reading_path, 0) &&
        (tree->reading = opendir(absolute))) {
        tree->remote |= is_remote(dirfd(tree->reading));
        return;
    }
    if (errno != ENOENT && errno != ENOTDIR)
        give_up(tree, errno);
    stop_reading(tree);
}

static void read_child(struct tree_watch *tree)
{
    const struct dirent *child = readdir(tree->reading);
    if (!child) {
        stop_reading(tree);
        return;
    }
    struct stat status = {.st_mode = (mode_t)DTTOIF(child->d_type)};
    if (child->d_type == DT_UNKNOWN)
        fstatat(dirfd(tree->reading), child->d_name, &status, AT_SYMLINK_NOFOLLOW);
    bool directory = S_ISDIR(status.st_mode);
    if ((!directory && !tree->first_pass_done) || same_string(child->d_name, ".") ||
        same_string(child->d_name, ".."))
        return;
    AUTO_FREE char *path = path_join(tree->reading_path, child->d_name);
    if (!selection_copies(&tree->selection, path, directory))
        return;
    if (tree->first_pass_done) {
        AUTO_FREE char *absolute = path_join(tree->root, path);
        change_set_note(tree->way->changes, absolute,
                        weigh(tree, path, IN_ATTRIB | (directory * IN_ISDIR)));
    }
    if (directory)
        strings_push(&tree->waiting, take_pointer(&path));
}

bool tree_watch_is_behind(const struct tree_watch *tree)
{
    return tree && (tree->reading || tree->waiting.count);
}

void tree_watch_catch_up(struct tree_watch *tree)
{
    while (tree_watch_is_behind(tree)) {
        (tree->reading ? read_child : start_reading)(tree);
        if (!tree_watch_is_behind(tree)) {
            tree->first_pass_done = true;
            strings_free(&tree->waiting);
        } else if (loop_turn_is_spent()) {
            break;
        }
    }
}

struct tree_watch *tree_watch_open(const struct settings *settings, const struct path_watch *way)
{
    struct tree_watch *tree = NEW(struct tree_watch);
    *tree = (struct tree_watch){.way = way, .root = copy_string(way->root)};
    selection_init(&tree->selection, settings, tree->root);
    listener_open(&tree->listener, on_event, tree);
    strings_add(&tree->waiting, "");
    return tree;
}

void tree_watch_close(struct tree_watch *tree)
{
    if (!tree)
        return;
    stop_reading(tree);
    listener_close(&tree->listener);
    selection_free(&tree->selection);
    strings_free(&tree->waiting);
    free(tree->root);
    free(tree);
}

#include "supervisor/watch/watcher.h"

#include <sys/inotify.h>
#include <xxhash.h>

#include "fs/file.h"
#include "supervisor/source/selection.h"
#include "supervisor/source/writers.h"
#include "supervisor/watch/monitor.h"

struct watcher {
    struct settings *settings; /* NULL for a set of files */
    struct watcher_callbacks callbacks;
    void *context;
    struct change_set changes;
    struct monitor *monitor; /* NULL with `watching` off */
};

ON_EVENT(on_wake, context)
{
    struct watcher *watcher = context;
    AUTO_FREE char *warning = monitor_update(watcher->monitor);
    if (warning)
        watcher->callbacks.warn(watcher->context, warning);
    if (monitor_is_busy(watcher->monitor))
        loop_set(watcher->changes.wake, 0);
    else
        watcher->callbacks.touched(watcher->context);
}

static struct watcher *new_watcher(const struct watcher_callbacks *callbacks, void *context,
                                   bool looking)
{
    struct watcher *watcher = NEW(struct watcher);
    watcher->callbacks = *callbacks;
    watcher->context = context;
    watcher->changes.wake = loop_timer(on_wake, watcher);
    watcher->monitor = looking ? NEW(struct monitor) : NULL;
    return watcher;
}

struct watcher *watcher_open(struct settings *settings, const struct watcher_callbacks *callbacks,
                             void *context)
{
    struct watcher *watcher = new_watcher(callbacks, context, settings->watching);
    watcher->settings = settings_hold(settings);
    if (watcher->monitor) {
        watcher->monitor->settings = settings;
        monitor_open(watcher->monitor, &watcher->changes);
    }
    return watcher;
}

struct watcher *watcher_open_files(const struct strings *patterns,
                                   const struct watcher_callbacks *callbacks, void *context)
{
    struct watcher *watcher = new_watcher(callbacks, context, patterns->count);
    if (watcher->monitor) {
        EACH_STRING (pattern, patterns)
            strings_add(&watcher->monitor->patterns, pattern);
        monitor_open(watcher->monitor, &watcher->changes);
    }
    return watcher;
}

void watcher_close(struct watcher *watcher)
{
    if (!watcher)
        return;
    if (watcher->monitor)
        monitor_close(watcher->monitor);
    free(watcher->monitor);
    change_set_free(&watcher->changes);
    settings_drop(watcher->settings);
    free(watcher);
}

struct change_set *watcher_changes(struct watcher *watcher)
{
    inotify_drain();
    return &watcher->changes;
}

void watcher_cover(struct watcher *watcher)
{
    change_set_clear(&watcher->changes);
    if (watcher->monitor)
        monitor_covered(watcher->monitor);
}

void watcher_note_writer(struct watcher *watcher, const char *file)
{
    struct change_set *changes = watcher_changes(watcher);
    const char *root = watcher->monitor ? watcher->monitor->path_watch.root : NULL;
    changes->pending = true;
    free(changes->last_path);
    changes->last_path = path_from(root ? root : watcher->settings->source, file);
    if (writers_at(AT_FDCWD, changes->last_path) == WRITERS_SOME)
        change_set_track(changes, changes->last_path, IN_MODIFY);
}

bool watcher_sees_nothing_there(const struct watcher *watcher)
{
    return watcher->monitor && !watcher->monitor->path_watch.complete;
}

bool watcher_sees_hold_file(const struct watcher *watcher)
{
    AUTO_FREE char *path = path_join(watcher->settings->source, HOLD_FILE);
    struct stat status;
    return lstat(path, &status) == 0;
}

bool watcher_is_unsure(const struct watcher *watcher)
{
    return watcher->monitor &&
           (monitor_is_busy(watcher->monitor) || monitor_is_unsure(watcher->monitor));
}

static bool is_code(const struct settings *settings, const char *name, const struct stat *status)
{
    static const char *const endings[] = {".js", ".mjs", ".cjs", ".ts",  ".py",  ".rb",   ".php",
                                          ".pl", ".lua", ".sh",  ".jar", ".dll", ".html", ".css"};
    if (!S_ISREG(status->st_mode) || (status->st_mode & 0111) || is_library(name) ||
        (settings->module && same_string(path_name(settings->module), name)))
        return true;
    for (size_t i = 0; i < COUNT(endings); i++)
        if (has_suffix(name, endings[i]))
            return true;
    return false;
}

uint64_t watcher_data_files(const struct watcher *watcher, const char **file)
{
    if (strings_contain(&watcher->changes.paths, ""))
        return 0;
    uint64_t hash = 0;
    EACH_STRING (path, &watcher->changes.paths) {
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        if (is_code(watcher->settings, path_name(path), &status))
            return 0;
        hash ^= XXH3_64bits(path, strlen(path));
        *file = path;
    }
    return hash;
}

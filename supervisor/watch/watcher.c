#include "supervisor/watch/watcher.h"

#include <xxhash.h>

#include "supervisor/loop/work.h"
#include "supervisor/source/writers.h"
#include "supervisor/watch/internal.h"

#define POLL_INTERVAL SECOND

enum {
    /* Polling takes at most this share of the time: one in so many. */
    POLL_SHARE = 10
};

/* A look at a whole source, off the event loop, for when inotify may have missed something. */
struct rescan {
    struct lane lane;
    struct watcher *watcher; /* may be gone once this is cancelled */
    struct settings *settings;
    struct copy_task task;
    millis began;

    /* What it found of the paths that trigger a deploy. */
    uint64_t fingerprint;
    char *newest;       /* the one that changed last, as an absolute path; NULL if none */
    int64_t changed_at; /* its ctime */
};

struct watcher {
    struct settings *settings; /* NULL if it is for `patterns` */
    struct strings patterns;
    struct watcher_callbacks callbacks;
    void *context;
    struct change_set changes;
    struct path_watch path_watch; /* all zeros with `watching` off */
    struct tree_watch *tree;      /* NULL unless the source is a directory, and there */

    /* For looking by itself, where or when inotify cannot see. */
    int64_t covered_until; /* the file time up to which a deploy has seen everything */
    bool has_gap;          /* since then, something may have gone unseen */
    struct rescan *rescan;
    struct event *poll; /* only while polling */
    bool poll_due;
    uint64_t fingerprint; /* from the last rescan while polling; else 0 */
    bool moving;          /* that rescan found a change */
    bool warned;
};

/* The ctime that a file would get now, or a little less. */
static int64_t file_time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds(now);
}

static const char *subject(const struct watcher *watcher)
{
    return watcher->settings ? watcher->settings->source : watcher->patterns.items[0];
}

static void run_rescan(void *context)
{
    struct rescan *rescan = context;
    AUTO_SOURCE_READER struct source_reader source = {rescan->settings, .task = &rescan->task};
    if (!source_reader_open(&source) || !list_source(&source))
        return;
    const struct listing_entry *newest = NULL;
    EACH_ENTRY (entry, &source.listing) {
        if (!selection_watches(&source.selection, entry->path, S_ISDIR(entry->mode)))
            continue;
        rescan->fingerprint = XXH3_64bits_withSeed(
            entry->path, strlen(entry->path), rescan->fingerprint + entry->stamp + entry->mode);
        if (!newest || entry->ctime >= newest->ctime)
            newest = entry;
    }
    if (newest) {
        rescan->newest = path_from(source.route.path, newest->path);
        rescan->changed_at = newest->ctime;
    }
}

static void note_rescan(struct watcher *watcher, const struct rescan *rescan)
{
    watcher->rescan = NULL;
    bool changed = watcher->fingerprint ? rescan->fingerprint != watcher->fingerprint
                                        : rescan->changed_at >= watcher->covered_until;
    if (changed)
        change_set_note(&watcher->changes, rescan->newest ? rescan->newest : subject(watcher),
                        CHANGE_MINOR);
    watcher->moving = changed && watcher->poll;
    watcher->fingerprint = watcher->poll ? rescan->fingerprint : 0;
    millis rest = (monotonic_now() - rescan->began) * POLL_SHARE;
    if (watcher->poll)
        loop_set(watcher->poll, rest > POLL_INTERVAL ? rest : POLL_INTERVAL);
    change_set_wake(&watcher->changes);
}

static void finish_rescan(void *context)
{
    struct rescan *rescan = context;
    if (!rescan->task.progress.cancelled)
        note_rescan(rescan->watcher, rescan);
    settings_drop(rescan->settings);
    copy_task_free(&rescan->task);
    free(rescan->newest);
    free(rescan);
}

static void close_tree(struct watcher *watcher)
{
    tree_watch_close(take_pointer(&watcher->tree));
    if (watcher->rescan)
        watcher->rescan->task.progress.cancelled = true;
    watcher->rescan = NULL;
}

static void replace_tree(struct watcher *watcher)
{
    struct path_watch *path_watch = &watcher->path_watch;
    close_tree(watcher);
    strings_free(&watcher->changes.written);
    watcher->fingerprint = 0;
    watcher->moving = false;
    if (path_watch->root && !watcher->settings->lone)
        watcher->tree = tree_watch_open(watcher->settings, path_watch);
}

static void trace(struct watcher *watcher)
{
    struct path_watch *path_watch = &watcher->path_watch;
    uint64_t before = path_watch->fingerprint;
    bool unannounced = path_watch->overflowed || watcher->poll_due || !watcher->changes.pending;
    if (watcher->settings)
        path_watch_trace_source(path_watch, watcher->settings);
    else
        path_watch_trace_files(path_watch, &watcher->patterns);
    bool differs = before && before != path_watch->fingerprint;
    if (differs && unannounced)
        change_set_note(&watcher->changes, subject(watcher), CHANGE_MINOR);
    if (path_watch->overflowed) {
        watcher->has_gap = true;
        watcher->changes.whole = false;
        watcher->changes.partial = true;
        watcher->changes.changed_at = watcher->changes.last_change = monotonic_now();
        strings_free(&watcher->changes.written);
    }
    if (watcher->settings &&
        (path_watch->moved || path_watch->overflowed || (differs && !watcher->settings->lone)))
        replace_tree(watcher);
    path_watch->moved = path_watch->overflowed = false;
}

ON_EVENT(poll_now, context)
{
    struct watcher *watcher = context;
    watcher->path_watch.stale = watcher->has_gap = watcher->poll_due = true;
    loop_set(watcher->poll, POLL_INTERVAL);
    change_set_wake(&watcher->changes);
}

static void choose_polling(struct watcher *watcher)
{
    const struct tree_watch *tree = watcher->tree;
    int watch_error =
        tree && tree->watch_error ? tree->watch_error : watcher->path_watch.watch_error;
    if (!watch_error && !watcher->path_watch.remote && !(tree && tree->remote)) {
        loop_forget(&watcher->poll);
        watcher->moving = false;
        return;
    }
    if (!watcher->poll) {
        watcher->poll = loop_timer(poll_now, watcher);
        loop_set(watcher->poll, POLL_INTERVAL);
        watcher->has_gap = true;
    }
    if (!watch_error || watcher->warned)
        return;
    watcher->warned = true;
    AUTO_FREE char *warning =
        format("cannot watch all of %s, as %s; molt looks for changes by itself, which is slower",
               subject(watcher), inotify_explain(watch_error));
    watcher->callbacks.warn(watcher->context, warning);
}

static void plan_rescan(struct watcher *watcher)
{
    if (watcher->has_gap && watcher->tree) {
        struct rescan *rescan = watcher->rescan = NEW(struct rescan);
        rescan->watcher = watcher;
        rescan->settings = settings_retain(watcher->settings);
        rescan->began = monotonic_now();
        work_submit(&rescan->lane, run_rescan, finish_rescan, rescan);
        if (watcher->poll)
            loop_set(watcher->poll, NEVER);
    } else if (watcher->poll && !evtimer_pending(watcher->poll, NULL)) {
        loop_set(watcher->poll, POLL_INTERVAL);
    }
    watcher->has_gap = false;
}

static bool is_behind(const struct watcher *watcher)
{
    return watcher->path_watch.stale || tree_watch_is_behind(watcher->tree);
}

/* Does a slice of what events have asked for. */
ON_EVENT(on_wake, context)
{
    struct watcher *watcher = context;
    if (watcher->path_watch.stale)
        trace(watcher);
    watcher->poll_due = false;
    tree_watch_catch_up(watcher->tree);
    choose_polling(watcher);
    if (!tree_watch_is_behind(watcher->tree) && !watcher->rescan)
        plan_rescan(watcher);
    if (is_behind(watcher))
        loop_set(watcher->changes.wake, 0);
    else
        watcher->callbacks.touched(watcher->context);
}

static struct watcher *new_watcher(const struct watcher_callbacks *callbacks, void *context)
{
    struct watcher *watcher = NEW(struct watcher);
    watcher->callbacks = *callbacks;
    watcher->context = context;
    watcher->changes.wake = loop_timer(on_wake, watcher);
    return watcher;
}

static void start_watching(struct watcher *watcher)
{
    watcher->covered_until = file_time_now();
    path_watch_open(&watcher->path_watch, &watcher->changes);
    trace(watcher);
    tree_watch_catch_up(watcher->tree);
    watcher->has_gap = is_behind(watcher);
    change_set_wake(&watcher->changes);
}

struct watcher *watcher_open(struct settings *settings, const struct watcher_callbacks *callbacks,
                             void *context)
{
    struct watcher *watcher = new_watcher(callbacks, context);
    watcher->settings = settings_retain(settings);
    if (settings->watching)
        start_watching(watcher);
    return watcher;
}

struct watcher *watcher_open_files(const struct strings *patterns,
                                   const struct watcher_callbacks *callbacks, void *context)
{
    struct watcher *watcher = new_watcher(callbacks, context);
    EACH_STRING (pattern, patterns)
        strings_add(&watcher->patterns, pattern);
    if (patterns->count)
        start_watching(watcher);
    return watcher;
}

void watcher_close(struct watcher *watcher)
{
    if (!watcher)
        return;
    close_tree(watcher);
    path_watch_close(&watcher->path_watch);
    loop_forget(&watcher->poll);
    change_set_free(&watcher->changes);
    strings_free(&watcher->patterns);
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
    watcher->covered_until = file_time_now();
    watcher->has_gap |= is_behind(watcher);
}

void watcher_note_writer(struct watcher *watcher, const char *file)
{
    struct change_set *changes = watcher_changes(watcher);
    const char *root = watcher->path_watch.root;
    changes->pending = true;
    free(changes->last_path);
    changes->last_path = path_from(root ? root : watcher->settings->source, file);
    if (writers_at(AT_FDCWD, changes->last_path) == WRITERS_SOME)
        change_set_track(changes, changes->last_path, IN_MODIFY);
}

bool watcher_sees_nothing_there(const struct watcher *watcher)
{
    return watcher->path_watch.missing;
}

bool watcher_sees_hold_file(const struct watcher *watcher)
{
    AUTO_FREE char *path = path_join(watcher->settings->source, HOLD_FILE);
    struct stat status;
    return lstat(path, &status) == 0;
}

bool watcher_is_unsure(const struct watcher *watcher)
{
    return is_behind(watcher) || watcher->moving || (watcher->rescan && !watcher->fingerprint);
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

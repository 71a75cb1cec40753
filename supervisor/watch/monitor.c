#include "supervisor/watch/monitor.h"

#define POLL_INTERVAL SECOND

enum {
    /* Polling takes at most this share of the time: one in so many. */
    POLL_SHARE = 10
};

static const char *subject(const struct monitor *monitor)
{
    return monitor->settings ? monitor->settings->source : monitor->patterns.items[0];
}

static void on_rescanned(void *context, const struct rescan_result *result)
{
    struct monitor *monitor = context;
    monitor->rescan = NULL;
    bool changed = monitor->fingerprint ? result->fingerprint != monitor->fingerprint
                                        : result->changed_at >= monitor->covered_until;
    if (changed)
        change_set_note(monitor->changes, result->newest, CHANGE_MINOR);
    monitor->moving = changed && monitor->poll;
    monitor->fingerprint = monitor->poll ? result->fingerprint : 0;
    millis rest = result->took * POLL_SHARE;
    if (monitor->poll)
        loop_set(monitor->poll, rest > POLL_INTERVAL ? rest : POLL_INTERVAL);
    change_set_wake(monitor->changes);
}

static void replace_tree(struct monitor *monitor)
{
    struct path_watch *path_watch = &monitor->path_watch;
    tree_watch_close(take_pointer(&monitor->tree));
    rescan_cancel(take_pointer(&monitor->rescan));
    strings_free(&monitor->changes->written);
    monitor->fingerprint = 0;
    monitor->moving = false;
    if (path_watch->root && !monitor->settings->lone)
        monitor->tree = tree_watch_open(monitor->settings, path_watch->root, monitor->changes,
                                        &path_watch->moved);
}

static void trace(struct monitor *monitor)
{
    struct path_watch *path_watch = &monitor->path_watch;
    uint64_t before = path_watch->fingerprint;
    bool unannounced = path_watch->overflowed || monitor->poll_due || !monitor->changes->pending;
    if (monitor->settings)
        path_watch_trace_source(path_watch, monitor->settings);
    else
        path_watch_trace_files(path_watch, &monitor->patterns);
    bool differs = before && before != path_watch->fingerprint;
    if (differs && unannounced)
        change_set_note(monitor->changes, subject(monitor), CHANGE_MINOR);
    if (path_watch->overflowed) {
        monitor->has_gap = true;
        monitor->changes->whole = false;
        monitor->changes->partial = true;
        monitor->changes->changed_at = monitor->changes->last_change = monotonic_now();
        strings_free(&monitor->changes->written);
    }
    if (monitor->settings &&
        (path_watch->moved || path_watch->overflowed || (differs && !monitor->settings->lone)))
        replace_tree(monitor);
    path_watch->moved = path_watch->overflowed = false;
}

static void poll_now(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct monitor *monitor = context;
    monitor->path_watch.stale = monitor->has_gap = monitor->poll_due = true;
    loop_set(monitor->poll, POLL_INTERVAL);
    change_set_wake(monitor->changes);
}

static char *choose_polling(struct monitor *monitor)
{
    const struct tree_watch *tree = monitor->tree;
    int watch_error =
        tree && tree->watch_error ? tree->watch_error : monitor->path_watch.watch_error;
    if (!watch_error && !monitor->path_watch.remote && !(tree && tree->remote)) {
        loop_forget(&monitor->poll);
        monitor->moving = false;
        return NULL;
    }
    if (!monitor->poll) {
        monitor->poll = loop_timer(poll_now, monitor);
        loop_set(monitor->poll, POLL_INTERVAL);
        monitor->has_gap = true;
    }
    if (!watch_error || monitor->warned)
        return NULL;
    monitor->warned = true;
    return format(
        "cannot watch all of %s, as %s; molt looks for changes by itself, which is slower",
        subject(monitor), inotify_explain(watch_error));
}

char *monitor_update(struct monitor *monitor)
{
    if (monitor->path_watch.stale)
        trace(monitor);
    monitor->poll_due = false;
    if (tree_watch_is_behind(monitor->tree))
        tree_watch_catch_up(monitor->tree);
    char *warning = choose_polling(monitor);
    if (tree_watch_is_behind(monitor->tree) || monitor->rescan)
        return warning;
    if (monitor->has_gap && monitor->tree) {
        monitor->rescan = rescan_start(monitor->settings, on_rescanned, monitor);
        if (monitor->poll)
            loop_set(monitor->poll, NEVER);
    } else if (monitor->poll && !evtimer_pending(monitor->poll, NULL)) {
        loop_set(monitor->poll, POLL_INTERVAL);
    }
    monitor->has_gap = false;
    return warning;
}

bool monitor_is_busy(const struct monitor *monitor)
{
    return monitor->path_watch.stale || tree_watch_is_behind(monitor->tree);
}

bool monitor_is_unsure(const struct monitor *monitor)
{
    return monitor->moving || (monitor->rescan && !monitor->fingerprint);
}

void monitor_covered(struct monitor *monitor)
{
    monitor->covered_until = file_time_now();
    monitor->has_gap |= monitor_is_busy(monitor);
}

void monitor_open(struct monitor *monitor, struct change_set *changes)
{
    monitor->changes = changes;
    monitor->covered_until = file_time_now();
    path_watch_open(&monitor->path_watch, changes);
    trace(monitor);
    if (monitor->tree)
        tree_watch_catch_up(monitor->tree);
    monitor->has_gap = monitor_is_busy(monitor);
    change_set_wake(changes);
}

void monitor_close(struct monitor *monitor)
{
    rescan_cancel(monitor->rescan);
    tree_watch_close(monitor->tree);
    path_watch_close(&monitor->path_watch);
    loop_forget(&monitor->poll);
    strings_free(&monitor->patterns);
}

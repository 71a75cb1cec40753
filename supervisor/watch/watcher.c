/* Decides when the changes that the monitor has seen are settled. */
#include "supervisor/watch/watcher.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "fs/file.h"
#include "supervisor/source/listing.h"
#include "supervisor/source/writers.h"
#include "supervisor/watch/echo.h"
#include "supervisor/watch/monitor.h"

#define FILES_SETTLE (SECOND / 4)
/* The wait for what no event announces starts short: a close is announced just before the kernel
 * stops counting its writer. */
#define FIRST_RECHECK ((millis)1)
#define LAST_RECHECK SECOND

enum obstacle {
    NO_OBSTACLE,
    HELD,
    HELD_BY_FILE,
    ABANDONED,
    NO_SOURCE,
    NOT_QUIET,
    BEING_WRITTEN,
    OWN_DOING,
};

struct watcher {
    struct settings *settings; /* NULL for a set of files */
    struct watcher_callbacks callbacks;
    void *context;
    struct change_set changes;
    struct monitor *monitor; /* NULL with `watching` off */
    struct echo echo;
    unsigned holds;
    enum obstacle obstacle;
    millis recheck, not_before;
    bool was_whole;
    char *blamed; /* the file for which the app was last slowed down */
};

static bool has_hold_file(const struct watcher *watcher)
{
    if (!watcher->settings)
        return false;
    AUTO_FREE char *path = path_join(watcher->settings->source, HOLD_FILE);
    struct stat status;
    return lstat(path, &status) == 0;
}

static millis next_recheck(struct watcher *watcher)
{
    millis delay = watcher->recheck ? 2 * watcher->recheck : FIRST_RECHECK;
    return watcher->recheck = delay < LAST_RECHECK ? delay : LAST_RECHECK;
}

static millis time_to_quiet(const struct watcher *watcher)
{
    const struct change_set *changes = &watcher->changes;
    millis settle = watcher->settings ? watcher->settings->settle : FILES_SETTLE;
    millis quiet_at = changes->whole ? 0 : changes->last_change + settle;
    return (quiet_at > watcher->not_before ? quiet_at : watcher->not_before) - monotonic_now();
}

static millis slow_down(struct watcher *watcher)
{
    const char *file = NULL;
    millis delay = watcher->settings
                       ? echo_delay(&watcher->echo, watcher->settings, &watcher->changes, &file)
                       : 0;
    if (delay > 0 && !same_string(watcher->blamed, file)) {
        replace_string(&watcher->blamed, file);
        AUTO_FREE char *message =
            format("the app seems to trigger its own deploys by writing %s, so they are slowed "
                   "down; name that path in `persist` or `exclude`",
                   file);
        watcher->callbacks.warn(watcher->context, message);
    }
    return delay;
}

/* Sets `*delay` unless an event will tell when the obstacle has gone. */
static enum obstacle find_obstacle(struct watcher *watcher, millis *delay)
{
    const struct monitor *monitor = watcher->monitor;
    if (watcher->holds)
        return HELD;
    if (watcher->changes.abandoned)
        return ABANDONED;
    if (monitor && !monitor->path_watch.complete)
        return NO_SOURCE;
    if (has_hold_file(watcher)) {
        *delay = monitor ? NEVER : next_recheck(watcher);
        return HELD_BY_FILE;
    }
    if (monitor && monitor_is_unsure(monitor))
        return NOT_QUIET;
    if ((*delay = time_to_quiet(watcher)) > 0)
        return NOT_QUIET;
    if (change_set_writer(&watcher->changes)) {
        *delay = next_recheck(watcher);
        return BEING_WRITTEN;
    }
    return (*delay = slow_down(watcher)) > 0 ? OWN_DOING : NO_OBSTACLE;
}

static void cover(struct watcher *watcher)
{
    if (watcher->changes.pending)
        watcher->was_whole = watcher->changes.whole;
    change_set_clear(&watcher->changes);
    watcher->echo.while_starting = false;
    if (watcher->monitor)
        monitor_covered(watcher->monitor);
}

static void decide(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct watcher *watcher = context;
    struct change_set *changes = &watcher->changes;
    AUTO_FREE char *warning = watcher->monitor ? monitor_update(watcher->monitor) : NULL;
    if (warning)
        watcher->callbacks.warn(watcher->context, warning);
    watcher->echo.while_starting |= changes->pending && watcher->echo.starting;
    millis delay = NEVER;
    watcher->obstacle = NOT_QUIET;
    if (watcher->monitor && monitor_is_busy(watcher->monitor))
        delay = 0;
    else if (changes->pending)
        watcher->obstacle = find_obstacle(watcher, &delay);
    loop_set(changes->wake, watcher->obstacle == NO_OBSTACLE ? NEVER : delay);
    if (watcher->obstacle != NO_OBSTACLE)
        return;
    if (watcher->settings)
        echo_record(&watcher->echo, watcher->settings, changes);
    if (changes->paths.count)
        watcher->recheck = 0;
    cover(watcher);
    watcher->callbacks.settled(watcher->context);
}

static struct watcher *new_watcher(const struct watcher_callbacks *callbacks, void *context,
                                   bool looking)
{
    struct watcher *watcher = NEW(struct watcher);
    watcher->callbacks = *callbacks;
    watcher->context = context;
    watcher->changes.wake = loop_timer(decide, watcher);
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
    free(watcher->blamed);
    free(watcher);
}

void watcher_hold(struct watcher *watcher)
{
    watcher->holds++;
}

void watcher_release(struct watcher *watcher, bool deploy)
{
    if (!watcher->holds || --watcher->holds)
        return;
    inotify_drain();
    struct change_set *changes = &watcher->changes;
    changes->pending |= deploy;
    changes->whole = deploy;
    changes->abandoned = changes->pending && !deploy;
    change_set_wake(changes);
}

bool watcher_unsettled(struct watcher *watcher)
{
    inotify_drain();
    return watcher->holds || watcher->changes.abandoned || has_hold_file(watcher) ||
           change_set_writer(&watcher->changes);
}

bool watcher_quiet_broken(struct watcher *watcher)
{
    inotify_drain();
    return !watcher->was_whole && watcher->changes.pending && !watcher->changes.whole;
}

void watcher_forget(struct watcher *watcher)
{
    inotify_drain();
    cover(watcher);
}

void watcher_retry(struct watcher *watcher, const char *file)
{
    inotify_drain();
    struct change_set *changes = &watcher->changes;
    if (!changes->pending) {
        changes->pending = true;
        changes->whole = watcher->was_whole;
        changes->first_change = changes->last_change = monotonic_now();
    }
    if (file) {
        const char *root = watcher->monitor ? watcher->monitor->path_watch.root : NULL;
        free(changes->last_path);
        changes->last_path = path_from(root ? root : watcher->settings->source, file);
        if (writers_at(AT_FDCWD, changes->last_path) == WRITERS_SOME)
            change_set_track(changes, changes->last_path, IN_MODIFY);
    }
    watcher->not_before = monotonic_now() + next_recheck(watcher);
    change_set_wake(changes);
}

void watcher_set_starting(struct watcher *watcher, bool starting)
{
    struct echo *echo = &watcher->echo;
    if (starting == echo->starting)
        return;
    if (!starting)
        inotify_drain();
    echo->while_starting |= !starting && watcher->changes.pending;
    echo->starting = starting;
    echo->last_deploy = monotonic_now();
}

static char *waiting_for_quiet(const struct change_set *changes)
{
    if (changes->written.count)
        return format("%s is still being written", changes->written.items[0]);
    if (!changes->last_path)
        return copy_string("waiting for the source to be quiet");
    return format("waiting for the source to be quiet; the last change was to %s",
                  changes->last_path);
}

char *watcher_waiting_for(const struct watcher *watcher)
{
    const struct settings *settings = watcher->settings;
    if (!watcher->changes.pending || !settings)
        return NULL;
    switch (watcher->holds ? HELD : watcher->obstacle) {
    case HELD:
        return copy_string("held by `molt hold`");
    case HELD_BY_FILE:
        return format("held by %s/" HOLD_FILE, settings->source);
    case ABANDONED:
        return copy_string("a held command failed; waiting for the next change or `molt reload`");
    case NO_SOURCE:
        return format("%s%s%s is missing", settings->source, settings->lone ? "/" : "",
                      settings->lone ? settings->module : "");
    case OWN_DOING:
        return format("slowed down, as the app seems to write %s itself", watcher->blamed);
    case NO_OBSTACLE:
    case NOT_QUIET:
    case BEING_WRITTEN:
        break;
    }
    return waiting_for_quiet(&watcher->changes);
}

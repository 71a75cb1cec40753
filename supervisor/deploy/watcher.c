/* Decides when the changes that the lookout has seen are settled. */
#include "supervisor/deploy/watcher.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "supervisor/deploy/echo.h"
#include "supervisor/deploy/listing.h"
#include "supervisor/deploy/lookout.h"
#include "supervisor/deploy/writers.h"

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
    struct backlog backlog;
    struct lookout *lookout; /* NULL with `watching` off */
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
    AUTO_FREE char *path = entry_path(watcher->settings->source, HOLD_FILE);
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
    const struct backlog *backlog = &watcher->backlog;
    millis settle = watcher->settings ? watcher->settings->settle : FILES_SETTLE;
    millis quiet_at = backlog->whole ? 0 : backlog->last_change + settle;
    return (quiet_at > watcher->not_before ? quiet_at : watcher->not_before) - monotonic_now();
}

static millis slow_down(struct watcher *watcher)
{
    const char *file = NULL;
    millis delay = watcher->settings
                       ? echo_delay(&watcher->echo, watcher->settings, &watcher->backlog, &file)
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
    const struct lookout *lookout = watcher->lookout;
    if (watcher->holds)
        return HELD;
    if (watcher->backlog.abandoned)
        return ABANDONED;
    if (lookout && !lookout->approach.complete)
        return NO_SOURCE;
    if (has_hold_file(watcher)) {
        *delay = lookout ? NEVER : next_recheck(watcher);
        return HELD_BY_FILE;
    }
    if (lookout && lookout_is_unsure(lookout))
        return NOT_QUIET;
    if ((*delay = time_to_quiet(watcher)) > 0)
        return NOT_QUIET;
    if (backlog_writer(&watcher->backlog)) {
        *delay = next_recheck(watcher);
        return BEING_WRITTEN;
    }
    return (*delay = slow_down(watcher)) > 0 ? OWN_DOING : NO_OBSTACLE;
}

static void cover(struct watcher *watcher)
{
    if (watcher->backlog.pending)
        watcher->was_whole = watcher->backlog.whole;
    backlog_clear(&watcher->backlog);
    watcher->echo.while_starting = false;
    if (watcher->lookout)
        lookout_covered(watcher->lookout);
}

static void decide(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct watcher *watcher = context;
    struct backlog *backlog = &watcher->backlog;
    AUTO_FREE char *warning = watcher->lookout ? lookout_update(watcher->lookout) : NULL;
    if (warning)
        watcher->callbacks.warn(watcher->context, warning);
    watcher->echo.while_starting |= backlog->pending && watcher->echo.starting;
    millis delay = NEVER;
    watcher->obstacle = NOT_QUIET;
    if (watcher->lookout && lookout_is_busy(watcher->lookout))
        delay = 0;
    else if (backlog->pending)
        watcher->obstacle = find_obstacle(watcher, &delay);
    loop_set(backlog->wake, watcher->obstacle == NO_OBSTACLE ? NEVER : delay);
    if (watcher->obstacle != NO_OBSTACLE)
        return;
    if (watcher->settings)
        echo_record(&watcher->echo, watcher->settings, backlog);
    if (backlog->paths.count)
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
    watcher->backlog.wake = loop_timer(decide, watcher);
    watcher->lookout = looking ? NEW(struct lookout) : NULL;
    return watcher;
}

struct watcher *watcher_open(struct settings *settings, const struct watcher_callbacks *callbacks,
                             void *context)
{
    struct watcher *watcher = new_watcher(callbacks, context, settings->watching);
    watcher->settings = settings_hold(settings);
    if (watcher->lookout) {
        watcher->lookout->settings = settings;
        lookout_open(watcher->lookout, &watcher->backlog);
    }
    return watcher;
}

struct watcher *watcher_open_files(const struct strings *patterns,
                                   const struct watcher_callbacks *callbacks, void *context)
{
    struct watcher *watcher = new_watcher(callbacks, context, patterns->count);
    if (watcher->lookout) {
        EACH_STRING (pattern, patterns)
            strings_add(&watcher->lookout->patterns, pattern);
        lookout_open(watcher->lookout, &watcher->backlog);
    }
    return watcher;
}

void watcher_close(struct watcher *watcher)
{
    if (!watcher)
        return;
    if (watcher->lookout)
        lookout_close(watcher->lookout);
    free(watcher->lookout);
    backlog_free(&watcher->backlog);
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
    notify_drain();
    struct backlog *backlog = &watcher->backlog;
    backlog->pending |= deploy;
    backlog->whole = deploy;
    backlog->abandoned = backlog->pending && !deploy;
    backlog_wake(backlog);
}

bool watcher_unsettled(struct watcher *watcher)
{
    notify_drain();
    return watcher->holds || watcher->backlog.abandoned || has_hold_file(watcher) ||
           backlog_writer(&watcher->backlog);
}

bool watcher_quiet_broken(struct watcher *watcher)
{
    notify_drain();
    return !watcher->was_whole && watcher->backlog.pending && !watcher->backlog.whole;
}

void watcher_forget(struct watcher *watcher)
{
    notify_drain();
    cover(watcher);
}

void watcher_retry(struct watcher *watcher, const char *file)
{
    notify_drain();
    struct backlog *backlog = &watcher->backlog;
    if (!backlog->pending) {
        backlog->pending = true;
        backlog->whole = watcher->was_whole;
        backlog->first_change = backlog->last_change = monotonic_now();
    }
    if (file) {
        const char *root = watcher->lookout ? watcher->lookout->approach.root : NULL;
        free(backlog->last_path);
        backlog->last_path = path_from(root ? root : watcher->settings->source, file);
        if (writers_at(AT_FDCWD, backlog->last_path) == WRITERS_SOME)
            backlog_track(backlog, backlog->last_path, IN_MODIFY);
    }
    watcher->not_before = monotonic_now() + next_recheck(watcher);
    backlog_wake(backlog);
}

void watcher_set_starting(struct watcher *watcher, bool starting)
{
    struct echo *echo = &watcher->echo;
    if (starting == echo->starting)
        return;
    if (!starting)
        notify_drain();
    echo->while_starting |= !starting && watcher->backlog.pending;
    echo->starting = starting;
    echo->last_deploy = monotonic_now();
}

static char *waiting_for_quiet(const struct backlog *backlog)
{
    if (backlog->written.count)
        return format("%s is still being written", backlog->written.items[0]);
    if (!backlog->last_path)
        return copy_string("waiting for the source to be quiet");
    return format("waiting for the source to be quiet; the last change was to %s",
                  backlog->last_path);
}

char *watcher_waiting_for(const struct watcher *watcher)
{
    const struct settings *settings = watcher->settings;
    if (!watcher->backlog.pending || !settings)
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
    return waiting_for_quiet(&watcher->backlog);
}

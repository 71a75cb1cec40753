/* Notices changes to a source, and says when they have settled. All sources share one inotify
 * descriptor. An idle watcher sets no timer, except where inotify cannot see. */
#pragma once

#include "supervisor/settings/settings.h"

struct watcher;

struct watcher_callbacks {
    /* The source may differ from what it was, and looks whole. */
    void (*settled)(void *context);
    /* Something that the user should know, once: the watch limit, an app that deploys itself. */
    void (*warn)(void *context, const char *message);
};

/* The source need not exist. With `watching` off, only store_take's own patience is left. */
struct watcher *watcher_open(struct settings *settings, const struct watcher_callbacks *callbacks,
                             void *context);
/* For `watch_config`: watches these absolute files or glob patterns. */
struct watcher *watcher_open_files(const struct strings *patterns,
                                   const struct watcher_callbacks *callbacks, void *context);
void watcher_close(struct watcher *watcher);

/* Holds nest. While there is one, nothing settles. Ending the last one settles at once if
 * `deploy`; otherwise the changes wait, as half a deploy, for the next change or watcher_forget. */
void watcher_hold(struct watcher *watcher);
void watcher_release(struct watcher *watcher, bool deploy);
/* Whether the source is known to be half written: held, or with a file open for writing. */
bool watcher_unsettled(struct watcher *watcher);
/* Whether the last deploy rests on quiet alone, and more has changed since. Its snapshot may then
 * hold the first half of the next one. */
bool watcher_quiet_broken(struct watcher *watcher);
/* A snapshot begins: it covers every change so far. */
void watcher_forget(struct watcher *watcher);
/* The snapshot met a writer of `file` (NULL if unknown): settle again when that is over. */
void watcher_retry(struct watcher *watcher, const char *file);
/* A change while a candidate starts is likely to be the app's own. */
void watcher_set_starting(struct watcher *watcher, bool starting);
/* What a pending change waits for, in words, or NULL. The caller frees it. */
char *watcher_waiting_for(const struct watcher *watcher);

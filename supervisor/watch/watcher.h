/* Sees what happens in a source, or to a set of files; what follows from that is for others to say.
 * All share one inotify descriptor. An idle watcher sets no timer, except where inotify cannot see.
 */
#pragma once

#include "supervisor/settings/settings.h"
#include "supervisor/watch/change_set.h"

struct watcher;

struct watcher_callbacks {
    /* What the functions below tell may have changed. */
    void (*touched)(void *context);
    /* Something that the user should know, once, such as the limit on watches. */
    void (*warn)(void *context, const char *message);
};

/* The source need not exist. With `watching` off, it sees no changes. */
struct watcher *watcher_open(struct settings *settings, const struct watcher_callbacks *callbacks,
                             void *context);
/* For these absolute files or glob patterns. */
struct watcher *watcher_open_files(const struct strings *patterns,
                                   const struct watcher_callbacks *callbacks, void *context);
/* NULL is fine. */
void watcher_close(struct watcher *watcher);

/* Up to this moment. Borrowed. */
struct change_set *watcher_changes(struct watcher *watcher);
/* Every change so far is dealt with. */
void watcher_cover(struct watcher *watcher);
/* Someone else has found a writer of `file`, which is relative to the source. */
void watcher_note_writer(struct watcher *watcher, const char *file);

bool watcher_sees_nothing_there(const struct watcher *watcher);
bool watcher_sees_hold_file(const struct watcher *watcher);
/* Whether it may be changing unseen. */
bool watcher_is_unsure(const struct watcher *watcher);
/* If the changes are to a few files that are not code, a hash of their names, with one of them in
 * `*file`; else 0. */
uint64_t watcher_data_files(const struct watcher *watcher, const char **file);

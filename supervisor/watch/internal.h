/* What the files of this directory share. Others use watcher.h and files.h. */
#pragma once

#include <sys/inotify.h>

#include "base/list.h"
#include "supervisor/source/reader.h"
#include "supervisor/watch/change_set.h"

/* ---- inotify.c ---- */

enum {
    SELF_EVENTS = IN_MOVE_SELF | IN_DELETE_SELF,
    NAME_EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO,
    FILE_EVENTS = NAME_EVENTS | IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB,
};

struct watch_event {
    const char *label; /* as subscribed; NULL with IN_Q_OVERFLOW, which everyone gets */
    int tag;
    uint32_t mask;
    const char *name; /* in the directory; "" for the directory itself */
};

struct inotify_listener {
    LIST_ENTRY(inotify_listener) link;
    LIST_HEAD(, subscription) subscriptions;
    /* May unsubscribe, but not subscribe or close. */
    void (*on_event)(void *context, const struct watch_event *event);
    void *context;
};

void listener_open(struct inotify_listener *listener,
                   void (*on_event)(void *, const struct watch_event *), void *context);
void listener_close(struct inotify_listener *listener);

/* Watches a directory, never through a link. Failure leaves the cause in errno. */
bool inotify_subscribe(struct inotify_listener *listener, const char *path, uint32_t mask,
                       const char *label, int tag);
/* Ends the subscriptions whose labels are at or below that path; all of them for NULL. */
void inotify_unsubscribe(struct inotify_listener *listener, const char *below);
/* Delivers now what the kernel has queued. */
void inotify_drain(void);
/* What to tell the user when inotify_subscribe failed so. */
const char *inotify_explain(int cause);

/* ---- path_watch.c ---- */

struct path_watch {
    struct inotify_listener listener;
    struct change_set *changes;
    bool stale;      /* it needs tracing again */
    bool moved;      /* the source's directory may be another one */
    bool overflowed; /* events were lost */

    /* What the last trace found. */
    char *root;           /* the source without links; NULL if it is not there */
    bool missing;         /* while the source or its lone module does not exist */
    uint64_t fingerprint; /* of all that it met */
    bool remote;
    int watch_error; /* why something could not be watched, as an errno; else 0 */
};

void path_watch_open(struct path_watch *path_watch, struct change_set *changes);
/* One that is all zeros is fine. */
void path_watch_close(struct path_watch *path_watch);
void path_watch_trace_source(struct path_watch *path_watch, const struct settings *settings);
void path_watch_trace_files(struct path_watch *path_watch, const struct strings *patterns);

/* ---- tree_watch.c ---- */

struct tree_watch {
    struct inotify_listener listener;
    const struct path_watch *way; /* once that has moved, this tree may no longer be the source */
    char *root;
    struct selection selection;
    struct strings waiting; /* directories to be watched and read, relative to the root */
    DIR *reading;
    char *reading_path;
    bool first_pass_done; /* so that what is found from now on is new */
    bool remote;
    int watch_error; /* why the tree cannot be watched, as an errno; else 0 */
};

struct tree_watch *tree_watch_open(const struct settings *settings, const struct path_watch *way);
/* NULL is fine, also for the next two. */
void tree_watch_close(struct tree_watch *tree);
bool tree_watch_is_behind(const struct tree_watch *tree);
/* Takes one step, and more while this turn of the loop has time. */
void tree_watch_catch_up(struct tree_watch *tree);

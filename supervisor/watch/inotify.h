/* The one inotify descriptor, shared out. Any number of listeners may watch the same directory. */
#pragma once

#include <stdbool.h>
#include <sys/inotify.h>

#include "base/list.h"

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

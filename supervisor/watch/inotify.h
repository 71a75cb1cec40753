/* The one inotify descriptor, shared out. Any number of listeners may watch the same directory. */
#pragma once

#include <stdbool.h>
#include <sys/inotify.h>

#include "base/list.h"

struct notice {
    const char *label; /* as subscribed; NULL with IN_Q_OVERFLOW, which everyone gets */
    int tag;
    uint32_t mask;
    const char *name; /* in the directory; "" for the directory itself */
};

struct listener {
    LIST_ENTRY(listener) link;
    LIST_HEAD(, subscription) subscriptions;
    /* May unsubscribe, but not subscribe or close. */
    void (*hear)(void *context, const struct notice *notice);
    void *context;
};

void listener_open(struct listener *listener, void (*hear)(void *, const struct notice *),
                   void *context);
void listener_close(struct listener *listener);

/* Watches a directory, never through a link. Failure leaves the cause in errno. */
bool inotify_subscribe(struct listener *listener, const char *path, uint32_t mask,
                       const char *label, int tag);
/* Ends the subscriptions whose labels are at or below that path; all of them for NULL. */
void inotify_unsubscribe(struct listener *listener, const char *below);
/* Delivers now what the kernel has queued. */
void inotify_drain(void);
/* What to tell the user when notify_subscribe failed so. */
const char *inotify_explain(int cause);

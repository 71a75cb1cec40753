/* Files of molt's own, such as its config: tells when a change to them is over. */
#pragma once

#include "supervisor/watch/watcher.h"

struct file_watch {
    void (*changed)(void);
    void (*warn)(void *unused, const char *message);
    struct watcher *watcher;
    struct event *timer;
};

/* In place of any before. `patterns` are absolute files or globs; NULL is none. */
void file_watch_set(struct file_watch *watch, const struct strings *patterns);

/* Sees the changes to a source or to a set of files, and puts them in a change set: through
 * inotify, and by looking for itself where or when that cannot see. */
#pragma once

#include "supervisor/watch/path_watch.h"
#include "supervisor/watch/rescan.h"
#include "supervisor/watch/tree_watch.h"

struct monitor {
    struct settings *settings; /* NULL if it is for `patterns` */
    struct strings patterns;
    struct change_set *changes;
    struct path_watch path_watch;
    struct tree_watch *tree; /* NULL unless the source is a directory, and there */

    int64_t covered_until; /* the file time up to which a deploy has seen everything */
    bool has_gap;          /* since then, something may have gone unseen */
    struct rescan *rescan;
    struct event *poll; /* only while polling */
    bool poll_due;
    uint64_t fingerprint; /* from the last rescan while polling; else 0 */
    bool moving;          /* that rescan found a change */
    bool warned;
};

/* `monitor` starts as zeros, but for `settings` or `patterns`. Settings are borrowed. */
void monitor_open(struct monitor *monitor, struct change_set *changes);
void monitor_close(struct monitor *monitor);
/* Does a slice of what events have asked for. Returns a warning for the user, which the caller
 * frees, or NULL. */
char *monitor_update(struct monitor *monitor);
/* Whether it needs another update at once. */
bool monitor_is_busy(const struct monitor *monitor);
/* Whether the source may be changing unseen. The change set is woken when that is over. */
bool monitor_is_unsure(const struct monitor *monitor);
/* A deploy covers every change so far. */
void monitor_covered(struct monitor *monitor);

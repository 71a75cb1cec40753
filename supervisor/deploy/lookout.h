/* Sees the changes to a source or to a set of files, and puts them in a backlog: through inotify,
 * and by looking for itself where or when that cannot see. */
#pragma once

#include "supervisor/deploy/approach.h"
#include "supervisor/deploy/survey.h"
#include "supervisor/deploy/tree_watch.h"

struct lookout {
    struct settings *settings; /* NULL if it is for `patterns` */
    struct strings patterns;
    struct backlog *backlog;
    struct approach approach;
    struct tree_watch *tree; /* NULL unless the source is a directory, and there */

    int64_t covered_until; /* the file time up to which a deploy has seen everything */
    bool has_gap;          /* since then, something may have gone unseen */
    struct survey *survey;
    struct event *poll; /* only while polling */
    bool poll_due;
    uint64_t fingerprint; /* from the last survey while polling; else 0 */
    bool moving;          /* that survey found a change */
    bool warned;
};

/* `lookout` starts as zeros, but for `settings` or `patterns`. Settings are borrowed. */
void lookout_open(struct lookout *lookout, struct backlog *backlog);
void lookout_close(struct lookout *lookout);
/* Does a slice of what events have asked for. Returns a warning for the user, which the caller
 * frees, or NULL. */
char *lookout_update(struct lookout *lookout);
/* Whether it needs another update at once. */
bool lookout_is_busy(const struct lookout *lookout);
/* Whether the source may be changing unseen. The backlog is woken when that is over. */
bool lookout_is_unsure(const struct lookout *lookout);
/* A deploy covers every change so far. */
void lookout_covered(struct lookout *lookout);

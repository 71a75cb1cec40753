/* Watches the way to things: every directory and link on the path to a source, to a lone module
 * and its libraries, or to config files, and those files themselves. */
#pragma once

#include "supervisor/settings/settings.h"
#include "supervisor/watch/change_set.h"
#include "supervisor/watch/inotify.h"

struct path_watch {
    struct inotify_listener listener;
    struct change_set *changes;
    bool stale;      /* it needs tracing again */
    bool moved;      /* the source's directory may be another one */
    bool overflowed; /* events were lost */

    /* What the last trace found. */
    char *root;           /* the source without links; NULL if it is not there */
    bool complete;        /* false while the source or its lone module does not exist */
    uint64_t fingerprint; /* of all that it met */
    bool remote;
    int watch_error; /* why something could not be watched, as an errno; else 0 */
};

void path_watch_open(struct path_watch *path_watch, struct change_set *changes);
void path_watch_close(struct path_watch *path_watch);
void path_watch_trace_source(struct path_watch *path_watch, const struct settings *settings);
void path_watch_trace_files(struct path_watch *path_watch, const struct strings *patterns);

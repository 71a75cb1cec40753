/* Watches the way to things: every directory and link on the path to a source, to a lone module
 * and its libraries, or to config files, and those files themselves. */
#pragma once

#include "supervisor/core/settings.h"
#include "supervisor/deploy/backlog.h"
#include "supervisor/deploy/notify.h"

struct approach {
    struct listener listener;
    struct backlog *backlog;
    bool stale;      /* it needs tracing again */
    bool moved;      /* the source's directory may be another one */
    bool overflowed; /* events were lost */

    /* What the last trace found. */
    char *root;           /* the source without links; NULL if it is not there */
    bool complete;        /* false while the source or its lone module does not exist */
    uint64_t fingerprint; /* of all that it met */
    bool remote;
    int blind; /* why something could not be watched, as an errno; else 0 */
};

void approach_open(struct approach *approach, struct backlog *backlog);
void approach_close(struct approach *approach);
void approach_trace_source(struct approach *approach, const struct settings *settings);
void approach_trace_files(struct approach *approach, const struct strings *patterns);

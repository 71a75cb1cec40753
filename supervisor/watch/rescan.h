/* A look at a whole source, off the event loop, for when inotify may have missed something. */
#pragma once

#include "supervisor/settings/settings.h"

struct rescan;

/* Of the paths that trigger a deploy. */
struct rescan_result {
    uint64_t fingerprint;
    const char *newest; /* the one that changed last, as an absolute path; borrowed */
    int64_t changed_at; /* its ctime */
    millis took;
};

struct rescan *rescan_start(struct settings *settings,
                            void (*done)(void *context, const struct rescan_result *),
                            void *context);
/* No callback follows. NULL is fine. */
void rescan_cancel(struct rescan *rescan);
/* The ctime that a file would get now, or a little less. */
int64_t file_time_now(void);

#include "supervisor/watch/rescan.h"

#include <time.h>
#include <xxhash.h>

#include "supervisor/loop/work.h"
#include "supervisor/source/reader.h"

struct rescan {
    struct lane lane;
    struct settings *settings;
    void (*done)(void *, const struct rescan_result *);
    void *context;
    struct copy_progress progress;
    struct rescan_result result;
    char *newest;
    millis began;
};

static void run(void *context)
{
    struct rescan *rescan = context;
    struct rescan_result *result = &rescan->result;
    AUTO_SOURCE_READER struct source_reader source = {0};
    AUTO_LISTING struct listing listing = {0};
    AUTO_COPY_ERROR struct copy_error error = {0};
    if (!source_reader_open(&source, rescan->settings, &error) ||
        !list_source(&source, &rescan->progress, &listing, &error))
        return;
    const struct listing_entry *newest = NULL;
    EACH_ENTRY (entry, &listing) {
        if (!selection_watches(&source.selection, entry->path, S_ISDIR(entry->mode)))
            continue;
        result->fingerprint = XXH3_64bits_withSeed(
            entry->path, strlen(entry->path), result->fingerprint + entry->stamp + entry->mode);
        if (!newest || entry->ctime >= newest->ctime)
            newest = entry;
    }
    if (newest) {
        rescan->newest = path_from(source.route.path, newest->path);
        result->changed_at = newest->ctime;
    }
}

static void finish(void *context)
{
    struct rescan *rescan = context;
    rescan->result.newest = rescan->newest ? rescan->newest : rescan->settings->source;
    rescan->result.took = monotonic_now() - rescan->began;
    if (!rescan->progress.cancelled)
        rescan->done(rescan->context, &rescan->result);
    settings_drop(rescan->settings);
    free(rescan->newest);
    free(rescan);
}

struct rescan *rescan_start(struct settings *settings,
                            void (*done)(void *context, const struct rescan_result *),
                            void *context)
{
    struct rescan *rescan = NEW(struct rescan);
    rescan->settings = settings_hold(settings);
    rescan->done = done;
    rescan->context = context;
    rescan->began = monotonic_now();
    work_submit(&rescan->lane, run, finish, rescan);
    return rescan;
}

void rescan_cancel(struct rescan *rescan)
{
    if (rescan)
        rescan->progress.cancelled = true;
}

int64_t file_time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds(now);
}

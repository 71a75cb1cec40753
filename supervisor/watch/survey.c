#include "supervisor/watch/survey.h"

#include <string.h>
#include <time.h>
#include <xxhash.h>

#include "fs/file.h"
#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"
#include "supervisor/source/origin.h"

struct survey {
    struct lane lane;
    struct settings *settings;
    void (*done)(void *, const struct findings *);
    void *context;
    struct effort effort;
    struct findings findings;
    char *newest;
    millis began;
};

static void run(void *context)
{
    struct survey *survey = context;
    struct findings *findings = &survey->findings;
    AUTO_ORIGIN struct origin origin = {0};
    AUTO_LISTING struct listing listing = {0};
    AUTO_TROUBLE struct trouble trouble = {0};
    if (!origin_open(&origin, survey->settings, &trouble) ||
        !origin_list(&origin, &survey->effort, &listing, &trouble))
        return;
    const struct entry *newest = NULL;
    EACH_ENTRY (entry, &listing) {
        if (!selection_watches(&origin.selection, entry->path, S_ISDIR(entry->mode)))
            continue;
        findings->fingerprint = XXH3_64bits_withSeed(
            entry->path, strlen(entry->path), findings->fingerprint + entry->stamp + entry->mode);
        if (!newest || entry->ctime >= newest->ctime)
            newest = entry;
    }
    if (newest) {
        survey->newest = path_from(origin.route.path, newest->path);
        findings->changed_at = newest->ctime;
    }
}

static void finish(void *context)
{
    struct survey *survey = context;
    survey->findings.newest = survey->newest ? survey->newest : survey->settings->source;
    survey->findings.took = monotonic_now() - survey->began;
    if (!survey->effort.cancelled)
        survey->done(survey->context, &survey->findings);
    settings_drop(survey->settings);
    free(survey->newest);
    free(survey);
}

struct survey *survey_start(struct settings *settings,
                            void (*done)(void *context, const struct findings *), void *context)
{
    struct survey *survey = NEW(struct survey);
    survey->settings = settings_hold(settings);
    survey->done = done;
    survey->context = context;
    survey->began = monotonic_now();
    work_submit(&survey->lane, run, finish, survey);
    return survey;
}

void survey_cancel(struct survey *survey)
{
    if (survey)
        survey->effort.cancelled = true;
}

int64_t file_time_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds(now);
}

/* The triggers of `recycle` that the core cannot see: memory, and the time of day. */
#include <time.h>

#include "supervisor/wiring/domains.h"

#define MEMORY_STEP SECOND
/* The wall clock may be stepped, so it is never trusted for longer than this. */
#define CLOCK_STEP MINUTE

enum {
    DAY = 24 * 60 * 60,
};

static struct event *timer;

/* When the clocks go back, a time of day comes twice. */
static bool is_repeat(time_t time, time_t earlier)
{
    struct tm a, b;
    localtime_r(&time, &a);
    localtime_r(&earlier, &b);
    return earlier && a.tm_year == b.tm_year && a.tm_yday == b.tm_yday && a.tm_hour == b.tm_hour &&
           a.tm_min == b.tm_min && a.tm_sec == b.tm_sec;
}

static time_t next_time(const struct app_io *io, const struct strings *times, time_t now)
{
    time_t next = now + 2 * DAY;
    EACH_STRING (text, times) {
        for (int days = 0; days < 2; days++) {
            struct tm local;
            localtime_r(&now, &local);
            strptime(text, "%T", &local);
            local.tm_mday += days;
            local.tm_isdst = -1;
            time_t time = mktime(&local);
            if (time > now && time < next && !is_repeat(time, io->recycled_time))
                next = time;
        }
    }
    return next;
}

static millis review_time(struct app_io *io, const struct strings *times)
{
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    bool reached = io->recycle_time && clock.tv_sec >= io->recycle_time;
    if (reached)
        io->recycled_time = io->recycle_time;
    io->recycle_time = next_time(io, times, clock.tv_sec);
    if (reached) {
        struct tm local;
        char why[sizeof "at 00:00:00"];
        strftime(why, sizeof why, "at %T", localtime_r(&io->recycled_time, &local));
        app_recycle(io->app, why, NULL);
    }
    millis left = (io->recycle_time - clock.tv_sec) * SECOND - clock.tv_nsec / 1000000;
    return left < CLOCK_STEP ? left : CLOCK_STEP;
}

/* An app that is too large from its start would otherwise be swapped without pause. */
static void review_memory(struct app_io *io, const struct generation *live)
{
    const struct settings *settings = live->release.settings;
    if (io->app->candidate ||
        (io->recycled_for_memory_at &&
         monotonic_now() - io->recycled_for_memory_at < settings->backoff.stable))
        return;
    EACH (domain, &live->domains) {
        const struct domain_io *world = domain->world;
        uint64_t memory = domain->state == DOMAIN_RUNNING ? tree_usage(world->tree).memory : 0;
        if (memory <= settings->recycle.memory)
            continue;
        AUTO_FREE char *why =
            format("memory: domain %ju uses %s, more than %s", (uintmax_t)domain->id,
                   size_label(memory).text, size_label(settings->recycle.memory).text);
        io->recycled_for_memory_at = monotonic_now();
        app_recycle(io->app, why, NULL);
        return;
    }
}

ON_EVENT(on_timer, unused)
{
    millis next = NEVER;
    bool surveyed = false;
    EACH_APP (io) {
        const struct generation *live = io->app->live;
        if (live && live->release.settings->recycle.at.count) {
            millis left = review_time(io, &live->release.settings->recycle.at);
            next = left < next ? left : next;
        }
        if ((live = io->app->live) && live->release.settings->recycle.memory) {
            if (!surveyed)
                trees_find_orphans();
            surveyed = true;
            review_memory(io, live);
            next = MEMORY_STEP < next ? MEMORY_STEP : next;
        }
    }
    loop_set(timer, next);
}

void review_recycling(void)
{
    if (!timer)
        timer = loop_timer(on_timer, NULL);
    loop_set(timer, 0);
}

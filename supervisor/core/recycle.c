/* When a generation that works is replaced by a fresh one of the same release. */
#include "supervisor/core/rules.h"

/* The wall clock may be stepped, so it is never trusted for longer than this. */
#define CLOCK_STEP MINUTE

/* A swap that is under way brings new domains too. */
static void recycle(struct app *app, const char *why)
{
    if (!app->candidate && app_is_staying(app))
        begin_swap(app, &app->live->release, CAUSE_RECYCLE, why);
}

static void recycle_at_time_of_day(struct app *app, const struct strings *times)
{
    struct recycle_state *state = &app->recycling;
    if (!times->count || !due(app, state->look_at))
        return;
    int64_t now = world_wall_clock();
    if (state->next_time && now >= state->next_time * SECOND) {
        state->last_time = state->next_time;
        AUTO_FREE char *why = format("at %s", world_time_of_day(state->last_time).text);
        recycle(app, why);
    }
    state->next_time = world_next_time(times, now / SECOND, state->last_time);
    millis left = state->next_time * SECOND - now;
    state->look_at = from_now(left < CLOCK_STEP ? left : CLOCK_STEP);
    due(app, state->look_at);
}

static void recycle_if_due(struct generation *live)
{
    const struct settings *settings = live->release.settings;
    AUTO_FREE char *why = NULL;
    EACH (domain, &live->domains) {
        if (settings->recycle.calls && domain->calls_served >= settings->recycle.calls) {
            set_error(&why, "domain %ju served %u calls", (uintmax_t)domain->id,
                      domain->calls_served);
            domain->calls_served = 0;
        }
    }
    if (due(live->app, live->recycle_at)) {
        set_error(&why, "every %s", duration_label(settings->recycle.every).text);
        live->recycle_at = from_now(settings->recycle.every);
    }
    if (why)
        recycle(live->app, why);
}

void advance_recycling(struct app *app)
{
    struct generation *live = app->live;
    if (!live || app->intent.leaving)
        return;
    recycle_at_time_of_day(app, &live->release.settings->recycle.at);
    if (!app->candidate && !live->failed_probation && count_domains(live, DOMAIN_RUNNING))
        recycle_if_due(live);
}

/* An app that is too large from its start would otherwise be swapped without pause. */
void domain_memory_measured(struct domain *domain, uint64_t bytes)
{
    struct app *app = app_of(domain);
    const struct settings *settings = settings_of(domain);
    millis last = app->recycling.for_memory_at;
    if (bytes <= settings->recycle.memory || app->candidate ||
        (last && world_now() - last < settings->backoff.stable))
        return;
    app->recycling.for_memory_at = world_now();
    AUTO_FREE char *why = format("memory: domain %ju uses %s, more than %s", (uintmax_t)domain->id,
                                 size_label(bytes).text, size_label(settings->recycle.memory).text);
    recycle(app, why);
    app_advance(app);
}

void app_socket_shut_down(struct app *app, int slot)
{
    if (app->live && app->live->slot == slot && app_state(app) == APP_RUNNING)
        recycle(app, "it shut its listening socket down");
    app_advance(app);
}

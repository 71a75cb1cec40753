#include "supervisor/core/rules.h"

struct app *app_new(struct settings *settings)
{
    struct app *app = NEW(struct app);
    app->settings = settings_retain(settings);
    app->intent.awaits_boot = true;
    TAILQ_INIT(&app->retired);
    TAILQ_INIT(&app->waiters);
    TAILQ_INIT(&app->calls);
    return app;
}

void app_free(struct app *app)
{
    struct generation *const roles[] = {app->live, app->candidate, app->backlog};
    for (size_t i = 0; i < COUNT(roles); i++)
        if (roles[i])
            generation_free(roles[i]);
    EACH_SAFELY (generation, &app->retired)
        generation_free(generation);
    free(app->source.self_trigger.blamed);
    release_clear(&app->releases.desired);
    release_clear(&app->releases.last_live);
    release_clear(&app->releases.before_last_live);
    release_clear(&app->releases.last_good);
    strings_free(&app->releases.kept);
    strings_free(&app->releases.prepared);
    app_forget_neighbours(app);
    settings_drop(app->settings);
    free(app->backoff.last_error);
    free(app->deploy.refusal);
    free(app);
}

/* A rule that changes what another reads sets `again`, so the order only decides who goes first:
 * what is wanted comes before what runs, and that before what is on its way out. A snapshot begins
 * last, as it holds pruning up. */
void app_advance(struct app *app)
{
    static void (*const rules[])(struct app *) = {
        advance_dependencies, advance_demand,   advance_source, advance_retry,

        advance_candidate,    advance_finished, advance_ports,  advance_live,
        advance_recycling,    advance_backlog,  advance_calls,  advance_domains,

        advance_retired,      advance_pruning,  advance_deploy, advance_self_trigger,
    };
    do {
        app->work.again = false;
        app->work.wake_at = NEVER;
        for (size_t i = 0; i < COUNT(rules); i++)
            rules[i](app);
    } while (app->work.again);
    if (TAILQ_EMPTY(&app->retired))
        answer_waiters(app, WAIT_DOWN, NULL);
    world_wake_at(app, app->work.wake_at);
    tell_neighbours(app);
}

bool due(struct app *app, millis time)
{
    if (time <= world_now())
        return true;
    if (time < app->work.wake_at)
        app->work.wake_at = time;
    return false;
}

millis from_now(millis delay)
{
    millis now = world_now();
    return delay > NEVER - now ? NEVER : now + delay;
}

void retire_all(struct app *app, const char *why)
{
    retire(&app->candidate, why);
    retire(&app->backlog, why);
    retire(&app->live, why);
    app->deploy.requested = (struct snapshot_request){0};
    app->backoff.retry_desired = false;
    app->intent.dormant = false;
}

bool app_is_down(const struct app *app)
{
    return (!app->intent.wanted || app->intent.ending) && !next_generation(app, NULL);
}

bool app_is_staying(const struct app *app)
{
    return app->intent.wanted && !app->intent.leaving;
}

enum app_state app_state(const struct app *app)
{
    if (!app->intent.wanted || app->intent.ending || app->intent.dormant) {
        if (next_generation(app, NULL))
            return APP_STOPPING;
        return app->intent.ending == ENDED_BADLY ? APP_FAILED : APP_STOPPED;
    }
    const struct generation *live = app->live;
    if (live && count_domains(live, DOMAIN_RUNNING))
        return APP_RUNNING;
    if (live && live_must_yield(app) && !live->failed_probation && live->proven_at != NEVER)
        return APP_RUNNING;
    return !app->candidate && world_now() < app->backoff.retry_at ? APP_BACKOFF : APP_STARTING;
}

struct generation *next_generation(const struct app *app, const struct generation *generation)
{
    if (generation && generation->stage == STAGE_RETIRED)
        return TAILQ_NEXT(generation, link);
    struct generation *const roles[] = {app->live, app->candidate, app->backlog};
    bool passed = !generation;
    for (size_t i = 0; i < COUNT(roles); i++) {
        if (passed && roles[i])
            return roles[i];
        passed |= roles[i] == generation;
    }
    return TAILQ_FIRST(&app->retired);
}

void report(struct app *app, enum event_kind kind, const struct generation *generation,
            const struct domain *domain, const char *message)
{
    struct app_event event = {.kind = kind, .domain = domain ? domain->id : 0, .message = message};
    if (generation) {
        event.generation = generation->number;
        event.snapshot = *generation->release.snapshot ? generation->release.snapshot : NULL;
        event.cause = cause_names[generation->cause];
    }
    world_report(app, &event);
}

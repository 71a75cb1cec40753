#include "supervisor/core/rules.h"

struct app *app_new(struct settings *settings)
{
    struct app *app = NEW(struct app);
    app->settings = settings_hold(settings);
    TAILQ_INIT(&app->retired);
    TAILQ_INIT(&app->waiters);
    TAILQ_INIT(&app->calls);
    return app;
}

void app_free(struct app *app)
{
    release_clear(&app->newest);
    release_clear(&app->latest);
    release_clear(&app->previous);
    release_clear(&app->good);
    strings_free(&app->kept);
    strings_free(&app->prepared);
    app_forget_neighbours(app);
    settings_drop(app->settings);
    free(app->last_error);
    free(app->refusal);
    free(app);
}

void close_ports(struct app *app)
{
    world_close_ports(app);
    app->has_ports = app->paused = app->awaiting_client = false;
}

/* New clients are held back while those who have the front are on their way out. */
static void advance_ports(struct app *app)
{
    if (!app->has_ports)
        return;
    if (app_is_down(app)) {
        close_ports(app);
        return;
    }
    bool pause = live_must_yield(app);
    if (!app->live)
        EACH (generation, &app->retired)
            pause |= generation->served && has_active_domain(generation);
    if (pause != app->paused)
        world_pause(app, app->paused = pause);
}

/* A snapshot being taken may turn out to be one that is stored already, so pruning waits for it. */
static void tidy(struct app *app)
{
    if (app->untidy && !app->taking.made) {
        app->untidy = false;
        world_prune(app);
    }
}

void app_advance(struct app *app)
{
    do {
        app->again = false;
        app->wake_at = NEVER;
        advance_order(app);
        advance_demand(app);
        advance_retry(app);
        advance_candidate(app);
        advance_finished(app);
        advance_ports(app);
        advance_live(app);
        advance_relief(app);
        advance_calls(app);
        advance_domains(app);
        advance_retired(app);
        tidy(app);
        advance_wish(app);
    } while (app->again);
    if (TAILQ_EMPTY(&app->retired))
        answer_waiters(app, WAIT_DOWN, NULL);
    world_wake_at(app, app->wake_at);
    tell_neighbours(app);
}

bool due(struct app *app, millis time)
{
    if (time <= world_now())
        return true;
    if (time < app->wake_at)
        app->wake_at = time;
    return false;
}

millis from_now(millis delay)
{
    millis now = world_now();
    return delay > NEVER - now ? NEVER : now + delay;
}

void wind_down(struct app *app, const char *why)
{
    retire(&app->candidate, why);
    retire(&app->relief, why);
    retire(&app->live, why);
    app->wish = (struct wish){0};
    app->retry_newest = false;
    app->dormant = false;
}

bool app_is_down(const struct app *app)
{
    return (!app->wanted || app->ending) && !next_generation(app, NULL);
}

enum app_state app_state(const struct app *app)
{
    if (!app->wanted || app->ending || app->dormant) {
        if (next_generation(app, NULL))
            return APP_STOPPING;
        return app->ending == ENDED_BADLY ? APP_FAILED : APP_STOPPED;
    }
    const struct generation *live = app->live;
    if (live && count_domains(live, DOMAIN_RUNNING))
        return APP_RUNNING;
    if (live && live_must_yield(app) && !live->condemned && live->proven_at != NEVER)
        return APP_RUNNING;
    return !app->candidate && world_now() < app->retry_at ? APP_BACKOFF : APP_STARTING;
}

struct generation *next_generation(const struct app *app, const struct generation *generation)
{
    if (generation && generation->stage == STAGE_RETIRED)
        return TAILQ_NEXT(generation, link);
    struct generation *const roles[] = {app->live, app->candidate, app->relief};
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

void add_waiter(struct app *app, struct waiter *waiter, enum wait wait)
{
    if (!waiter)
        return;
    waiter->wait = wait;
    TAILQ_INSERT_TAIL(&app->waiters, waiter, link);
}

void move_waiters(struct app *app, enum wait from, enum wait to)
{
    EACH (waiter, &app->waiters)
        if (waiter->wait == from)
            waiter->wait = to;
}

void answer_waiters(struct app *app, enum wait wait, const char *failure)
{
    EACH_SAFELY (waiter, &app->waiters) {
        if (waiter->wait != wait)
            continue;
        TAILQ_REMOVE(&app->waiters, waiter, link);
        world_answer(app, waiter, failure);
    }
}

void disappoint_waiters(struct app *app, const char *failure)
{
    answer_waiters(app, WAIT_NEXT_SNAPSHOT, failure);
    answer_waiters(app, WAIT_SNAPSHOT, failure);
    answer_waiters(app, WAIT_SWAP, failure);
}

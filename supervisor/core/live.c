/* Looking after the live generation: restarts, probation, recycling and idleness. */
#include "supervisor/core/rules.h"

static void prove(struct generation *live)
{
    struct app *app = live->app;
    if (release_equal(&live->release, &app->good) || !due(app, live->proven_at))
        return;
    release_copy(&app->good, &live->release);
    remember_live(live);
    if (release_equal(&live->release, &app->newest) &&
        same_string(app->source, live->release.snapshot))
        replace_string(&app->refusal, NULL);
    report(app, EVENT_PROVEN, live, NULL, "it is now the last good one");
}

static void recycle_if_worn(struct generation *live)
{
    struct app *app = live->app;
    const struct settings *settings = live->release.settings;
    AUTO_FREE char *why = NULL;
    EACH (domain, &live->domains) {
        if (settings->recycle.calls && domain->calls_served >= settings->recycle.calls) {
            set_error(&why, "domain %ju served %u calls", (uintmax_t)domain->id,
                      domain->calls_served);
            domain->calls_served = 0;
        }
    }
    if (due(app, live->recycle_at)) {
        set_error(&why, "every %s", duration_label(settings->recycle.every).text);
        live->recycle_at = from_now(settings->recycle.every);
    }
    if (why)
        begin_swap(app, &live->release, CAUSE_RECYCLE, why);
}

void advance_live(struct app *app)
{
    struct generation *live = app->live;
    if (!live)
        return;
    if (live_must_yield(app)) {
        retire(&app->relief, "replaced");
        EACH (domain, &live->domains)
            if (domain->active)
                domain_dismiss(domain);
        return;
    }
    if (live->condemned)
        return;
    /* A standby takes over at once; only launching waits for the backoff. */
    start_loaded(live);
    if (due(app, app->retry_at))
        launch_missing(live);
    if (live != app->live || !count_domains(live, DOMAIN_RUNNING))
        return;
    prove(live);
    if (!app->candidate && !app->leaving)
        recycle_if_worn(live);
}

void wake(struct app *app)
{
    if (!app->dormant)
        return;
    app->dormant = false;
    wish_for(app, (struct wish){.cause = CAUSE_START});
}

static void await_client(struct app *app)
{
    if (app->awaiting_client || !app->settings->listen.count)
        return;
    AUTO_FREE char *error = NULL;
    app->has_ports = true;
    app->awaiting_client = world_await_client(app, &error);
    /* A start says what is wrong, and tries again. */
    if (!app->awaiting_client)
        wake(app);
}

static bool is_busy(const struct generation *live)
{
    EACH (domain, &live->domains)
        if (domain->call_count)
            return true;
    return live->slot != UNLENT && (world_clients_queued(live->app, live->slot) ||
                                    world_clients_connected(live->app, live->slot));
}

void advance_demand(struct app *app)
{
    if (app->dormant && TAILQ_EMPTY(&app->retired))
        await_client(app);
    const struct generation *live = app->live;
    if (!live || live->release.settings->idle == NEVER || !count_domains(live, DOMAIN_RUNNING))
        return;
    millis idle = live->release.settings->idle;
    if (due(app, app->used_at))
        await_client(app);
    if (app->candidate || app->wish.made || app->taking.made || !due(app, app->used_at + idle))
        return;
    app->again = true;
    if (is_busy(live)) {
        app->used_at = from_now(1);
        return;
    }
    AUTO_FREE char *why = format("idle for %s", duration_label(idle).text);
    wind_down(app, why);
    forgive_failures(app);
    app->dormant = true;
}

/* To spare a busy app a wake-up of molt's for each client, the next eighth of `idle` is taken to
 * be in use without looking. */
void app_client_came(struct app *app)
{
    millis idle = app->settings->idle;
    app->awaiting_client = false;
    app->used_at = from_now(idle == NEVER ? 0 : idle / 8 + 1);
    wake(app);
    app_advance(app);
}

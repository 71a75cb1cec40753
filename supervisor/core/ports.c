/* An app's ports while no generation serves them: in the gap of a swap, and until it is needed. */
#include "supervisor/core/rules.h"

void close_ports(struct app *app)
{
    world_close_ports(app);
    app->ports.open = app->ports.paused = app->ports.awaiting_client = false;
}

/* New clients are held back while those who have the front are on their way out. */
void advance_ports(struct app *app)
{
    if (!app->ports.open)
        return;
    if (app_is_down(app)) {
        close_ports(app);
        return;
    }
    const struct generation *leaver = live_must_yield(app) ? app->live : NULL;
    if (!app->live)
        EACH (generation, &app->retired)
            if (generation->served && has_active_domain(generation))
                leaver = generation;
    if (app->ports.paused == (leaver != NULL))
        return;
    app->ports.paused = leaver != NULL;
    if (leaver)
        world_pause(app, leaver->release.settings);
    else if (app->live)
        app->live->slot = world_unpause(app, app->live);
    else
        world_unpause(app, NULL);
}

void end_dormancy(struct app *app)
{
    if (!app->intent.dormant)
        return;
    app->intent.dormant = false;
    request_snapshot(app, (struct snapshot_request){.cause = CAUSE_START});
}

/* False while the ports are being opened. */
static bool await_client(struct app *app)
{
    if (app->ports.awaiting_client || !app->settings->listen.count)
        return true;
    app->ports.open = true;
    enum listening outcome = world_await_client(app);
    app->ports.awaiting_client = outcome == LISTENING;
    /* A start says what is wrong, and tries again. */
    if (outcome == CANNOT_LISTEN)
        end_dormancy(app);
    return outcome != LISTENING_LATER;
}

static bool is_busy(const struct generation *live)
{
    EACH (domain, &live->domains)
        if (domain->call_count)
            return true;
    return live->slot != NO_SOCKETS && (world_clients_queued(live->app, live->slot) ||
                                        world_clients_connected(live->app, live->slot));
}

static void stop_if_idle(struct app *app, const struct generation *live)
{
    millis idle = live->release.settings->idle;
    if (due(app, app->ports.used_at))
        await_client(app);
    if (app->candidate || app->deploy.requested.made || app->deploy.in_progress.made ||
        !due(app, app->ports.used_at + idle))
        return;
    app->work.again = true;
    if (is_busy(live)) {
        app->ports.used_at = from_now(1);
        return;
    }
    AUTO_FREE char *why = format("idle for %s", duration_label(idle).text);
    retire_all(app, why);
    reset_backoff(app);
    app->intent.dormant = true;
}

void advance_demand(struct app *app)
{
    app->ports.opening = app->intent.dormant && TAILQ_EMPTY(&app->retired) && !await_client(app);
    if (!app->ports.opening)
        answer_waiters(app, WAIT_PORTS, NULL);
    const struct generation *live = app->live;
    if (live && live->release.settings->idle != NEVER && count_domains(live, DOMAIN_RUNNING))
        stop_if_idle(app, live);
}

/* To spare a busy app a wake-up of molt's for each client, the next eighth of `idle` is taken to
 * be in use without looking. */
void app_client_came(struct app *app)
{
    millis idle = app->settings->idle;
    app->ports.awaiting_client = false;
    app->ports.used_at = from_now(idle == NEVER ? 0 : idle / 8 + 1);
    end_dormancy(app);
    app_advance(app);
}

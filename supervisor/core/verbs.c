/* What users ask for, and those who wait for the outcome. */
#include "supervisor/core/rules.h"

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
        waiter->answer(waiter, app, failure);
    }
}

/* Answers all who wait for the app to come up. */
static void fail_waiters(struct app *app, const char *failure)
{
    answer_waiters(app, WAIT_NEXT_SNAPSHOT, failure);
    answer_waiters(app, WAIT_SNAPSHOT, failure);
    answer_waiters(app, WAIT_SWAP, failure);
}

void answer_waiter(struct app *app, struct waiter *waiter, const char *failure)
{
    if (waiter)
        waiter->answer(waiter, app, failure);
}

void want_app(struct app *app)
{
    app->intent.wanted = true;
    app->intent.dormant = false;
    app->intent.ending = NOT_ENDED;
    reset_backoff(app);
}

void await_deploy(struct app *app, struct snapshot_request request, struct waiter *waiter)
{
    request_snapshot(app, request);
    add_waiter(app, waiter, WAIT_NEXT_SNAPSHOT);
    app_advance(app);
}

/* False, with the waiter answered, unless the app may be swapped. */
static bool is_open(struct app *app, struct waiter *waiter)
{
    if (app_is_staying(app))
        return true;
    answer_waiter(app, waiter,
                  app->intent.leaving ? "it is being shut down" : "it is stopped; start it first");
    return false;
}

void app_start(struct app *app, struct waiter *waiter)
{
    app->intent.wanted |= !app->intent.leaving;
    if (!is_open(app, waiter))
        return;
    if (app_state(app) == APP_RUNNING) {
        answer_waiter(app, waiter, NULL);
        return;
    }
    want_app(app);
    if (app->candidate) {
        add_waiter(app, waiter, WAIT_SWAP);
        app_advance(app);
        return;
    }
    retire(&app->backlog, "restarted");
    retire(&app->live, "restarted");
    app->backoff.retry_desired = false;
    await_deploy(app, (struct snapshot_request){.cause = CAUSE_START}, waiter);
}

void stop_app(struct app *app, const char *why)
{
    if (app->intent.wanted && !app->intent.ending)
        report(app, EVENT_STOPPED, app->live, NULL, why);
    app->intent.wanted = false;
    if (app->intent.ending == ENDED_BADLY)
        app->intent.ending = NOT_ENDED;
    retire_all(app, why);
    fail_waiters(app, "it was stopped meanwhile");
}

void app_stop(struct app *app, struct waiter *waiter)
{
    stop_app(app, "stopped by request");
    add_waiter(app, waiter, WAIT_DOWN);
    app_advance(app);
}

/* The app stays wanted throughout, so calls and clients wait. */
void app_restart(struct app *app, struct waiter *waiter)
{
    if (!app->intent.leaving) {
        retire_all(app, "restarted");
        move_waiters(app, WAIT_SWAP, WAIT_NEXT_SNAPSHOT);
    }
    app_start(app, waiter);
}

void app_remove(struct app *app, struct waiter *waiter)
{
    app->intent.removed = true;
    app->intent.awaits_boot = false;
    app_stop(app, waiter);
}

void app_leave(struct app *app)
{
    app->intent.awaits_boot = false;
    app->intent.leaving = true;
    app_advance(app);
}

static void reload(struct app *app, bool insist, bool force, struct waiter *waiter)
{
    if (!is_open(app, waiter))
        return;
    app->intent.dormant = false;
    await_deploy(app,
                 (struct snapshot_request){.cause = CAUSE_DEPLOY, .insist = insist, .force = force},
                 waiter);
}

void app_reload(struct app *app, bool force, struct waiter *waiter)
{
    reload(app, true, force, waiter);
}

/* A source that was refused, or rolled back from, is a change to whoever asks for it. One that is
 * live, or being tried, is not. */
void app_end_hold(struct app *app, bool succeeded, struct waiter *waiter)
{
    end_hold(app, succeeded);
    const struct generation *next = app->candidate ? app->candidate : app->live;
    bool runs = next && same_string(app->releases.source_snapshot, next->release.snapshot);
    if (succeeded && !app->source.holds && app->intent.wanted) {
        reload(app, !runs, false, waiter);
        return;
    }
    world_wake_at(app, 0);
    answer_waiter(app, waiter, NULL);
}

void app_recycle(struct app *app, const char *why, struct waiter *waiter)
{
    if (!is_open(app, waiter))
        return;
    if (!app->live && !app->candidate) {
        answer_waiter(app, waiter, "it is not running");
        return;
    }
    /* A swap that is under way brings new domains too. */
    if (!app->candidate)
        begin_swap(app, &app->live->release, CAUSE_RECYCLE, why);
    add_waiter(app, waiter, WAIT_SWAP);
    app_advance(app);
}

void app_rollback(struct app *app, const char *snapshot, bool force, struct waiter *waiter)
{
    if (!is_open(app, waiter))
        return;
    AUTO_FREE char *error = NULL;
    const char *target = NULL;
    if (app->settings->follows)
        set_error(&error, "it follows %s: roll that back", app->settings->follows);
    else if (!has_snapshots(app->settings))
        set_error(&error, "it runs from no snapshot, so there is nothing to roll back to");
    else
        target = find_kept(app, snapshot, &error);
    if (!target) {
        answer_waiter(app, waiter, error);
        return;
    }
    AUTO_RELEASE struct release release = {0};
    release_set(&release, target, app->settings);
    want_app(app);
    answer_waiters(app, WAIT_SWAP, "a rollback came before it was ready");
    begin_swap(app, &release, CAUSE_ROLLBACK, NULL)->force = force;
    add_waiter(app, waiter, WAIT_SWAP);
    app_advance(app);
}

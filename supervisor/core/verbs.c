/* What users ask for. */
#include "supervisor/core/rules.h"

static void answer(struct app *app, struct waiter *waiter, const char *failure)
{
    if (waiter)
        world_answer(app, waiter, failure);
}

static void want(struct app *app)
{
    app->wanted = true;
    app->dormant = false;
    app->ending = NOT_ENDED;
    forgive_failures(app);
}

static void deploy(struct app *app, struct wish wish, struct waiter *waiter)
{
    wish_for(app, wish);
    add_waiter(app, waiter, WAIT_NEXT_SNAPSHOT);
    app_advance(app);
}

/* False, with the waiter answered, unless the app may be swapped. */
static bool is_open(struct app *app, struct waiter *waiter)
{
    if (app->wanted && !app->leaving)
        return true;
    answer(app, waiter, app->leaving ? "it is being shut down" : "it is stopped; start it first");
    return false;
}

void app_boot(struct app *app, struct waiter *waiter)
{
    if (app->settings->start == START_AUTO) {
        app_start(app, waiter);
        return;
    }
    app->wanted = app->dormant = app->settings->start == START_ON_DEMAND;
    app_advance(app);
    answer(app, waiter, NULL);
}

void app_start(struct app *app, struct waiter *waiter)
{
    app->wanted |= !app->leaving;
    if (!is_open(app, waiter))
        return;
    if (app_state(app) == APP_RUNNING) {
        answer(app, waiter, NULL);
        return;
    }
    want(app);
    if (app->candidate) {
        add_waiter(app, waiter, WAIT_SWAP);
        app_advance(app);
        return;
    }
    retire(&app->relief, "restarted");
    retire(&app->live, "restarted");
    app->retry_newest = false;
    deploy(app, (struct wish){.cause = CAUSE_START}, waiter);
}

void halt(struct app *app, const char *why)
{
    if (app->wanted && !app->ending)
        report(app, EVENT_STOPPED, app->live, NULL, why);
    app->wanted = false;
    if (app->ending == ENDED_BADLY)
        app->ending = NOT_ENDED;
    wind_down(app, why);
    disappoint_waiters(app, "it was stopped meanwhile");
}

void app_stop(struct app *app, struct waiter *waiter)
{
    halt(app, "stopped by request");
    add_waiter(app, waiter, WAIT_DOWN);
    app_advance(app);
}

/* The app stays wanted throughout, so calls and clients wait. */
void app_restart(struct app *app, struct waiter *waiter)
{
    if (!app->leaving) {
        wind_down(app, "restarted");
        move_waiters(app, WAIT_SWAP, WAIT_NEXT_SNAPSHOT);
    }
    app_start(app, waiter);
}

void app_leave(struct app *app)
{
    app->leaving = true;
    app_advance(app);
}

void app_reload(struct app *app, bool insist, bool force, struct waiter *waiter)
{
    if (!is_open(app, waiter))
        return;
    app->dormant = false;
    /* A source that was refused, or rolled back from, is a change to whoever asks for it. One that
     * is being tried is not. */
    const struct generation *newest = app->candidate ? app->candidate : app->live;
    insist |= !newest || !same_string(app->source, newest->release.snapshot);
    deploy(app, (struct wish){.cause = CAUSE_DEPLOY, .insist = insist, .force = force}, waiter);
}

void app_recycle(struct app *app, const char *why, struct waiter *waiter)
{
    if (!is_open(app, waiter))
        return;
    if (!app->live && !app->candidate) {
        answer(app, waiter, "it is not running");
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
        answer(app, waiter, error);
        return;
    }
    AUTO_RELEASE struct release release = {0};
    release_set(&release, target, app->settings);
    want(app);
    answer_waiters(app, WAIT_SWAP, "a rollback came before it was ready");
    begin_swap(app, &release, CAUSE_ROLLBACK, NULL)->force = force;
    add_waiter(app, waiter, WAIT_SWAP);
    app_advance(app);
}

/* Whether a snapshot taken under the one would do for the other. */
static bool same_snapshots(const struct settings *a, const struct settings *b)
{
    bool same_modules = same_string(a->module, b->module) && same_string(a->manager, b->manager);
    return same_string(a->source, b->source) && same_string(a->follows, b->follows) &&
           a->lone == b->lone && (!a->lone || same_modules) && a->shadow_copy == b->shadow_copy &&
           strings_equal(&a->exclude, &b->exclude) && strings_equal(&a->persist, &b->persist) &&
           strings_equal(&a->scratch, &b->scratch);
}

void app_configure(struct app *app, struct settings *settings, struct waiter *waiter)
{
    bool needs_snapshot = !same_snapshots(app->settings, settings);
    adopt_settings(app, settings);
    if (needs_snapshot)
        release_clear(&app->newest);
    if (!app->wanted || app->leaving) {
        answer(app, waiter, NULL);
        app_advance(app);
        return;
    }
    if (app->dormant) {
        if (app->has_ports && !next_generation(app, NULL))
            close_ports(app);
        app->dormant = false;
        app_boot(app, waiter);
        return;
    }
    want(app);
    if (!app->newest.settings || app->taking.made || app->wish.made || app_blocker(app)) {
        deploy(app, (struct wish){.cause = CAUSE_SETTINGS}, waiter);
        return;
    }
    release_set(&app->newest, app->newest.snapshot, settings);
    replace_string(&app->refusal, NULL);
    begin_swap(app, &app->newest, CAUSE_SETTINGS, NULL);
    add_waiter(app, waiter, WAIT_SWAP);
    app_advance(app);
}

void adopt_settings(struct app *app, struct settings *settings)
{
    struct settings *old = app->settings;
    app->settings = settings_hold(settings);
    settings_drop(old);
}

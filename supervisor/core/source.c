/* From a wish for the source's content to a swap. */
#include "supervisor/core/rules.h"

bool has_snapshots(const struct settings *settings)
{
    return settings->follows || (settings->source && settings->shadow_copy);
}

/* Wishes made while a snapshot is being taken add up to one. */
void wish_for(struct app *app, struct wish wish)
{
    if (!app->wish.made || app->wish.cause == CAUSE_DEPLOY || app->wish.cause == CAUSE_RETRY)
        app->wish.cause = wish.cause;
    app->wish.made = true;
    app->wish.insist |= wish.insist;
    app->wish.force |= wish.force;
    app->again = true;
}

/* Ends the taking. False if the app was stopped meanwhile. */
static bool still_wished(struct app *app, struct wish *wish)
{
    *wish = app->taking;
    app->taking = (struct wish){0};
    app->again = true;
    return app->wanted && !app->dormant && !app->leaving;
}

static bool is_under_way(const struct app *app)
{
    return app->live || app->candidate || app->ending;
}

/* Nothing new was found: its waiters share the fate of whatever is happening already. */
static void keep_course(struct app *app)
{
    move_waiters(app, WAIT_SNAPSHOT, WAIT_SWAP);
    if (!app->candidate)
        answer_waiters(app, WAIT_SWAP, app->refusal);
}

static void deploy(struct app *app, const char *snapshot)
{
    struct wish wish;
    if (!still_wished(app, &wish))
        return;
    bool changed = *snapshot ? !same_string(snapshot, app->source) : wish.cause == CAUSE_DEPLOY;
    set_snapshot_name(app->source, snapshot);
    app->untidy |= changed && *snapshot;
    /* Otherwise an earlier rollback holds. */
    bool takes_source = changed || wish.insist || !app->newest.settings || !*snapshot ||
                        !*app->newest.snapshot || wish.cause == CAUSE_SETTINGS;
    release_set(&app->newest, takes_source ? snapshot : app->newest.snapshot, app->settings);

    const struct generation *live = app->live;
    bool is_live = live && !live->condemned && release_equal(&app->newest, &live->release);
    if (is_live && changed && same_string(app->last_error, app->refusal))
        replace_string(&app->last_error, NULL);
    if (is_live)
        replace_string(&app->refusal, NULL);
    if (!wish.insist && is_live && *snapshot) {
        if (changed)
            overtake_candidate(app);
        keep_course(app);
        return;
    }
    bool tries_again = wish.cause == CAUSE_RETRY && app->shortages && !app->candidate;
    bool backing_off = wish.cause == CAUSE_DEPLOY && app->retry_newest;
    if (!takes_source && !tries_again && (is_under_way(app) || backing_off)) {
        keep_course(app);
        return;
    }
    if (changed || wish.insist)
        forgive_failures(app);
    app->ending = NOT_ENDED;
    replace_string(&app->refusal, NULL);
    move_waiters(app, WAIT_SNAPSHOT, WAIT_SWAP);
    struct generation *candidate = begin_swap(app, &app->newest, wish.cause, NULL);
    candidate->force = wish.force;
    /* Taking the snapshot has just checked it. */
    candidate->checked = same_string(app->newest.snapshot, snapshot) && !app->settings->follows &&
                         !app->settings->scratch.count;
}

/* With nothing running and no new content to be had, what ran before is better than nothing. */
static bool start_from_memory(struct app *app, const char *why)
{
    const struct release *known = app->latest.settings ? &app->latest : fallback_from(app, NULL);
    if (!known || !*known->snapshot || app->settings->dev)
        return false;
    AUTO_RELEASE struct release release = {0};
    release_set(&release, known->snapshot, app->settings);
    begin_swap(app, &release, CAUSE_START, why);
    return true;
}

void advance_wish(struct app *app)
{
    if (!app->wish.made || app->taking.made || app->leaving || app_blocker(app))
        return;
    app->taking = app->wish;
    app->wish = (struct wish){0};
    move_waiters(app, WAIT_NEXT_SNAPSHOT, WAIT_SNAPSHOT);
    if (has_snapshots(app->settings))
        world_take_snapshot(app);
    else
        deploy(app, "");
}

void app_source_changed(struct app *app)
{
    if (app->wanted && !app->dormant)
        wish_for(app, (struct wish){.cause = CAUSE_DEPLOY});
    app_advance(app);
}

void app_snapshot_taken(struct app *app, const char *snapshot)
{
    /* Settings that changed meanwhile have made a wish of their own. */
    deploy(app, has_snapshots(app->settings) ? snapshot : "");
    app_advance(app);
}

void app_snapshot_failed(struct app *app, const char *why)
{
    struct wish wish;
    if (still_wished(app, &wish)) {
        refuse_source(app, why);
        replace_string(&app->last_error, why);
        report(app, EVENT_REJECTED, NULL, NULL, why);
        answer_waiters(app, WAIT_SNAPSHOT, why);
        if (!is_under_way(app) && !start_from_memory(app, "the source cannot be deployed"))
            start_failed(app, 1, why);
    }
    app_advance(app);
}

void app_snapshot_put_off(struct app *app)
{
    struct wish wish;
    if (still_wished(app, &wish)) {
        if (is_under_way(app))
            answer_waiters(app, WAIT_SNAPSHOT,
                           "the source is being written; it deploys when whole");
        else if (start_from_memory(app, "the source is being written"))
            move_waiters(app, WAIT_SNAPSHOT, WAIT_SWAP);
        else
            move_waiters(app, WAIT_SNAPSHOT, WAIT_NEXT_SNAPSHOT);
    }
    app_advance(app);
}

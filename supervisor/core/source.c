/* Whether the source is whole, and so when a change to it becomes a deploy. */
#include "supervisor/core/rules.h"

/* The wait for what no event announces starts short: a close is announced just before the kernel
 * stops counting its writer. */
#define FIRST_RECHECK ((millis)1)
#define LAST_RECHECK SECOND

static void look_soon(struct app *app)
{
    app->source.look_at = 0;
    app->work.again = true;
}

void note_changes(struct app *app)
{
    if (!app->settings->source)
        return;
    struct source_state *source = &app->source;
    struct source_changes changes = world_source_changes(app);
    if (changes.first_trigger) {
        if (!source->pending)
            source->first_change = changes.first_trigger;
        source->pending = true;
        source->hold_failed = false;
        source->recheck = 0;
    }
    if (changes.last)
        source->last_change = changes.last;
    if (source->pending && (changes.whole || changes.partial))
        source->whole = changes.whole;
    if (changes.last || changes.whole)
        look_soon(app);
}

static millis next_recheck(struct source_state *source)
{
    millis delay = source->recheck ? 2 * source->recheck : FIRST_RECHECK;
    source->recheck = delay < LAST_RECHECK ? delay : LAST_RECHECK;
    return from_now(source->recheck);
}

static millis quiet_at(const struct app *app)
{
    const struct source_state *source = &app->source;
    millis settled = source->whole ? 0 : source->last_change + app->settings->settle;
    return settled > source->not_before ? settled : source->not_before;
}

/* Sets `*until`, unless a fact will tell when the obstacle has gone. */
static enum obstacle find_obstacle(struct app *app, millis *until)
{
    struct source_state *source = &app->source;
    if (source->holds)
        return OBSTACLE_HOLD;
    if (source->hold_failed)
        return OBSTACLE_FAILED_HOLD;
    struct source_view view = world_source_view(app);
    if (view.missing)
        return OBSTACLE_MISSING;
    if (view.hold_file) {
        *until = app->settings->watching ? NEVER : next_recheck(source);
        return OBSTACLE_HOLD_FILE;
    }
    if (view.unsure || (*until = quiet_at(app)) > world_now())
        return OBSTACLE_NOT_QUIET;
    if (world_source_has_writer(app)) {
        *until = next_recheck(source);
        return OBSTACLE_WRITER;
    }
    millis delay = self_trigger_delay(app);
    *until = from_now(delay);
    return delay > 0 ? OBSTACLE_SELF_TRIGGER : NO_OBSTACLE;
}

void advance_source(struct app *app)
{
    struct source_state *source = &app->source;
    if (!source->pending || app->intent.leaving || !due(app, source->look_at))
        return;
    note_changes(app);
    app->work.again = true;
    source->look_at = NEVER;
    source->obstacle = find_obstacle(app, &source->look_at);
    if (source->obstacle != NO_OBSTACLE)
        return;
    score_deploy(app);
    cover_changes(app);
    if (app->intent.wanted && !app->intent.dormant)
        request_snapshot(app, (struct snapshot_request){.cause = CAUSE_DEPLOY});
}

void app_source_touched(struct app *app)
{
    note_changes(app);
    look_soon(app);
    app_advance(app);
}

void cover_changes(struct app *app)
{
    struct source_state *source = &app->source;
    if (source->pending)
        source->was_whole = source->whole;
    source->pending = source->whole = source->hold_failed = false;
    source->self_trigger.while_starting = false;
    world_source_covered(app);
}

void look_again(struct app *app)
{
    struct source_state *source = &app->source;
    note_changes(app);
    if (!source->pending) {
        source->pending = true;
        source->whole = source->was_whole;
        source->first_change = source->last_change = world_now();
    }
    source->not_before = next_recheck(source);
    look_soon(app);
}

bool source_is_half_written(struct app *app)
{
    note_changes(app);
    return app->source.holds || app->source.hold_failed || world_source_view(app).hold_file ||
           world_source_has_writer(app);
}

bool quiet_was_broken(struct app *app)
{
    note_changes(app);
    return !app->source.was_whole && app->source.pending && !app->source.whole;
}

void app_hold(struct app *app)
{
    app->source.holds++;
    app->source.obstacle = OBSTACLE_HOLD;
    world_wake_at(app, 0);
}

void end_hold(struct app *app, bool succeeded)
{
    struct source_state *source = &app->source;
    if (!source->holds || --source->holds || !app->settings->source)
        return;
    note_changes(app);
    source->pending |= succeeded;
    source->whole = succeeded;
    source->hold_failed = source->pending && !succeeded;
    source->obstacle = source->hold_failed ? OBSTACLE_FAILED_HOLD : OBSTACLE_NOT_QUIET;
    look_soon(app);
}

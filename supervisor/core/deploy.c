/* From a request for the source's content, through a snapshot, to a swap. */
#include "supervisor/core/rules.h"

bool has_snapshots(const struct settings *settings)
{
    return settings->follows || (settings->source && settings->shadow_copy);
}

/* Requests made while a snapshot is being taken add up to one. */
void request_snapshot(struct app *app, struct snapshot_request request)
{
    struct snapshot_request *sum = &app->deploy.requested;
    if (!sum->made || sum->cause == CAUSE_DEPLOY || sum->cause == CAUSE_RETRY)
        sum->cause = request.cause;
    sum->made = true;
    sum->insist |= request.insist;
    sum->force |= request.force;
    app->work.again = true;
}

/* The snapshot is over, one way or another. False if the app was stopped meanwhile. */
static bool end_request(struct app *app)
{
    app->deploy.in_progress = (struct snapshot_request){0};
    app->work.again = true;
    return app_is_staying(app) && !app->intent.dormant;
}

static bool is_under_way(const struct app *app)
{
    return app->live || app->candidate || app->intent.ending;
}

/* ---- With a snapshot ---- */

/* Its waiters share the fate of whatever is happening already. */
static void change_nothing(struct app *app)
{
    move_waiters(app, WAIT_SNAPSHOT, WAIT_SWAP);
    if (!app->candidate)
        answer_waiters(app, WAIT_SWAP, app->deploy.refusal);
}

/* Whether the source is to run although it has not changed. If not, an earlier rollback holds. */
static bool overrides_desired(const struct app *app, const struct snapshot_request *request,
                              const char *snapshot)
{
    return request->insist || request->cause == CAUSE_SETTINGS || !*snapshot ||
           !*app->releases.desired.snapshot;
}

/* Whether the desired release gets another try although nothing is new. */
static bool deserves_another_try(const struct app *app, const struct snapshot_request *request)
{
    if (request->cause == CAUSE_RETRY && app->deploy.shortages && !app->candidate)
        return true;
    bool backing_off = request->cause == CAUSE_DEPLOY && app->backoff.retry_desired;
    return !is_under_way(app) && !backing_off;
}

static bool desired_is_live(const struct app *app)
{
    return app->live && !app->live->failed_probation &&
           release_equal(&app->releases.desired, &app->live->release);
}

static void swap_to_desired(struct app *app, const struct snapshot_request *request)
{
    const struct app_releases *releases = &app->releases;
    app->intent.ending = NOT_ENDED;
    replace_string(&app->deploy.refusal, NULL);
    move_waiters(app, WAIT_SNAPSHOT, WAIT_SWAP);
    struct generation *candidate = begin_swap(app, &releases->desired, request->cause, NULL);
    candidate->force = request->force;
    /* Taking the snapshot has just checked it. */
    candidate->checked = same_string(releases->desired.snapshot, releases->source_snapshot) &&
                         !app->settings->follows && !app->settings->scratch.count;
}

static void deploy(struct app *app, const char *snapshot)
{
    const struct snapshot_request request = app->deploy.in_progress;
    if (!end_request(app))
        return;
    struct app_releases *releases = &app->releases;
    bool changed = *snapshot ? !same_string(snapshot, releases->source_snapshot)
                             : request.cause == CAUSE_DEPLOY;
    set_snapshot_name(releases->source_snapshot, snapshot);
    releases->needs_prune |= changed && *snapshot;
    bool is_new = changed || overrides_desired(app, &request, snapshot);
    release_set(&releases->desired, is_new ? snapshot : releases->desired.snapshot, app->settings);

    if (desired_is_live(app)) {
        if (changed && same_string(app->backoff.last_error, app->deploy.refusal))
            replace_string(&app->backoff.last_error, NULL);
        replace_string(&app->deploy.refusal, NULL);
        if (!request.insist && *snapshot) {
            if (changed)
                overtake_candidate(app);
            change_nothing(app);
            return;
        }
    }
    if (changed || request.insist)
        reset_backoff(app);
    if (is_new || deserves_another_try(app, &request))
        swap_to_desired(app, &request);
    else
        change_nothing(app);
}

/* ---- Without one ---- */

/* With nothing running and no new content to be had, what ran before is better than nothing. */
static bool start_last_live(struct app *app, const char *why)
{
    const struct release *last = &app->releases.last_live;
    const struct release *known = last->settings ? last : fallback_from(app, NULL);
    if (!known || !*known->snapshot || app->settings->dev)
        return false;
    AUTO_RELEASE struct release release = {0};
    release_set(&release, known->snapshot, app->settings);
    begin_swap(app, &release, CAUSE_START, why);
    return true;
}

static void refuse(struct app *app, const struct failure *failure)
{
    if (!end_request(app))
        return;
    refuse_source(app, failure);
    replace_string(&app->backoff.last_error, failure->text);
    report(app, EVENT_REJECTED, NULL, NULL, failure->text);
    answer_waiters(app, WAIT_SNAPSHOT, failure->text);
    if (!is_under_way(app) && !start_last_live(app, "the source cannot be deployed"))
        start_failed(app, 1, failure->text);
}

/* The source is half written. Once it is whole, source.c makes another request. */
static void put_off(struct app *app)
{
    if (!end_request(app))
        return;
    if (is_under_way(app))
        answer_waiters(app, WAIT_SNAPSHOT,
                       app->source.hold_failed
                           ? "a held command failed; waiting for the next change or `molt reload`"
                           : "the source is being written; it deploys when whole");
    else if (start_last_live(app, "the source is being written"))
        move_waiters(app, WAIT_SNAPSHOT, WAIT_SWAP);
    else
        move_waiters(app, WAIT_SNAPSHOT, WAIT_NEXT_SNAPSHOT);
}

/* ---- Taking it ---- */

/* With `watch` off, nothing would come back to a source that was put off. */
static bool is_patient(const struct app *app)
{
    return !app->deploy.in_progress.insist && app->settings->watching;
}

/* A snapshot can take, or wait its turn for, longer than `settle`. It may then hold the first half
 * of the next deploy. */
static bool is_overtaken(struct app *app)
{
    return app->deploy.in_progress.cause == CAUSE_DEPLOY && is_patient(app) &&
           quiet_was_broken(app);
}

static void copy_source(struct app *app)
{
    if (is_patient(app) && (source_is_half_written(app) || is_overtaken(app))) {
        if (!app->source.holds)
            look_again(app);
        put_off(app);
        return;
    }
    note_changes(app);
    cover_changes(app);
    AUTO_FAILURE struct failure failure = {0};
    if (!world_take_snapshot(app, app->deploy.in_progress.force, is_patient(app), &failure))
        refuse(app, &failure);
}

static void follow_leader(struct app *app)
{
    AUTO_FAILURE struct failure failure = {0};
    const char *snapshot = leaders_snapshot(app, &failure);
    if (snapshot)
        deploy(app, snapshot);
    else
        refuse(app, &failure);
}

void advance_deploy(struct app *app)
{
    struct deploy_state *state = &app->deploy;
    if (!state->requested.made || state->in_progress.made || app->intent.leaving ||
        app_blocker(app))
        return;
    bool copies = has_snapshots(app->settings) && !app->settings->follows;
    if (copies && !world_knows_app_user(app))
        return;
    state->in_progress = state->requested;
    state->requested = (struct snapshot_request){0};
    move_waiters(app, WAIT_NEXT_SNAPSHOT, WAIT_SNAPSHOT);
    if (copies)
        copy_source(app);
    else if (app->settings->follows)
        follow_leader(app);
    else
        deploy(app, "");
}

void app_snapshot_taken(struct app *app, const char *snapshot)
{
    if (is_overtaken(app)) {
        app->releases.needs_prune = true;
        put_off(app);
    } else if (app->settings->follows) {
        /* It began to follow meanwhile, which has made a request of its own. */
        end_request(app);
        move_waiters(app, WAIT_SNAPSHOT, WAIT_NEXT_SNAPSHOT);
    } else {
        /* So have any other new settings. */
        deploy(app, has_snapshots(app->settings) ? snapshot : "");
    }
    app_advance(app);
}

void app_snapshot_failed(struct app *app, const struct failure *failure)
{
    if (is_overtaken(app))
        put_off(app);
    else
        refuse(app, failure);
    app_advance(app);
}

void app_snapshot_met_writer(struct app *app, const char *why)
{
    if (app->deploy.in_progress.cause == CAUSE_START) {
        AUTO_FREE char *message = format("waiting for the source: %s", why);
        report(app, EVENT_WARNING, NULL, NULL, message);
    }
    if (app->settings->source)
        look_again(app);
    put_off(app);
    app_advance(app);
}

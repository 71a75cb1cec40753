/* Who is blamed for a failure, and what is tried next. */
#include "supervisor/core/rules.h"

void reset_backoff(struct app *app)
{
    app->backoff.failures = 0;
    app->backoff.retry_at = 0;
}

static void end(struct app *app, int status, const char *why)
{
    app->intent.ending = status ? ENDED_BADLY : ENDED_WELL;
    app->intent.exit_status = status;
    report(app, status ? EVENT_FAILED : EVENT_EXITED, app->live, NULL, why);
    /* A deploy that is on its way still gets its chance. */
    struct snapshot_request requested = app->deploy.requested;
    retire_all(app, status ? "failed" : "finished");
    app->deploy.requested = requested;
    answer_waiters(app, WAIT_SWAP, status ? why : NULL);
    if (app->settings->critical) {
        AUTO_FREE char *reason = format("%s is critical, and has ended", app->settings->name);
        world_shut_down(status, reason);
    }
}

/* None after the first failure; then doubling, and up to a quarter less, so that apps that failed
 * together drift apart. */
static millis backoff_delay(const struct settings *settings, unsigned failures)
{
    if (failures < 2)
        return 0;
    millis delay = settings->backoff.min > 0 ? settings->backoff.min : 1;
    for (unsigned n = 2; n < failures && delay < settings->backoff.max; n++)
        delay *= 2;
    if (delay > settings->backoff.max && settings->backoff.max > 0)
        delay = settings->backoff.max;
    return delay - world_jitter(delay / 4);
}

void back_off(struct app *app, int status, const char *why)
{
    const struct settings *settings = app->settings;
    if (++app->backoff.failures >= settings->give_up && settings->give_up && !app->candidate) {
        AUTO_FREE char *final =
            format("gave up after %u failures in a row: %s", app->backoff.failures, why);
        replace_string(&app->backoff.last_error, final);
        end(app, status ? status : 1, final);
        return;
    }
    millis delay = backoff_delay(settings, app->backoff.failures);
    app->backoff.retry_at = from_now(delay);
    app->backoff.restarts++;
    app->work.again = true;
    if (delay) {
        AUTO_FREE char *plan = format("failed %u times in a row; trying again in %s",
                                      app->backoff.failures, duration_label(delay).text);
        report(app, EVENT_BACKOFF, app->live, NULL, plan);
    }
}

void start_failed(struct app *app, int status, const char *why)
{
    if (app->settings->restart == RESTART_NEVER) {
        end(app, status ? status : 1, why);
        return;
    }
    app->backoff.retry_desired = true;
    back_off(app, status, why);
}

/* Whether the system lacked disk, memory or the like, which may pass by itself. */
static bool is_shortage(int cause)
{
    return cause == ENOSPC || cause == EDQUOT || cause == EMFILE || cause == ENFILE ||
           cause == ENOMEM || cause == EAGAIN;
}

/* A deploy that failed through no fault of its own is tried again, patiently. */
void refuse_source(struct app *app, const struct failure *failure)
{
    replace_string(&app->deploy.refusal, failure->text);
    app->deploy.shortages = is_shortage(failure->cause) ? app->deploy.shortages + 1 : 0;
    millis delay = SECOND << (app->deploy.shortages < 6 ? app->deploy.shortages : 6) >> 1;
    app->deploy.retry_at = app->deploy.shortages ? from_now(delay) : 0;
}

void advance_retry(struct app *app)
{
    if (app->deploy.retry_at && app->deploy.refusal && app->live && !app->candidate &&
        due(app, app->deploy.retry_at)) {
        app->deploy.retry_at = 0;
        request_snapshot(app, (struct snapshot_request){.cause = CAUSE_RETRY});
    }
    if (!app->backoff.retry_desired || app->candidate || app->intent.leaving ||
        !due(app, app->backoff.retry_at))
        return;
    app->backoff.retry_desired = false;
    if (!app->live)
        request_snapshot(app, (struct snapshot_request){.cause = CAUSE_RETRY});
    else if (app->releases.desired.settings &&
             !release_equal(&app->releases.desired, &app->live->release))
        begin_swap(app, &app->releases.desired, CAUSE_RETRY, "what ran in its place fails too");
}

static void blame(struct app *app, const struct generation *generation,
                  const struct failure *failure)
{
    replace_string(&app->backoff.last_error, failure->text);
    if (release_equal(&generation->release, &app->releases.desired) &&
        generation->cause != CAUSE_RECYCLE &&
        !release_equal(&generation->release, &app->releases.last_good))
        refuse_source(app, failure);
}

static void fall_back(struct app *app, const struct release *to, const struct generation *from)
{
    AUTO_FREE char *why = format("generation %u failed", from->number);
    begin_swap(app, to, CAUSE_FALLBACK, why);
}

void reject_candidate(struct app *app, int status, const struct failure *failure)
{
    const char *why = failure->text;
    struct generation *rejected = app->candidate;
    const struct release *release = &rejected->release;
    report(app, EVENT_REJECTED, rejected, NULL, why);
    blame(app, rejected, failure);
    retire(&app->candidate, "rejected");
    if (app->settings->dev)
        retire(&app->live, "its successor failed");

    struct generation *live = app->live;
    if (live && rejected->cause == CAUSE_SETTINGS && *live->release.snapshot &&
        *release->snapshot && !same_string(release->snapshot, live->release.snapshot)) {
        /* The source may be what is broken, and should not hold the new settings up. */
        AUTO_RELEASE struct release mixed = {0};
        release_set(&mixed, live->release.snapshot, release->settings);
        begin_swap(app, &mixed, CAUSE_SETTINGS, "the new settings, on the live snapshot");
        return;
    }
    answer_waiters(app, WAIT_SWAP, why);
    if (live) {
        /* The fallback fails too, so the fault may lie outside both. */
        if (live->failed_probation && rejected->cause == CAUSE_FALLBACK)
            back_off(app, status, why);
        live->failed_probation = false;
        return;
    }
    const struct release *fallback = fallback_from(app, release);
    if (fallback && rejected->cause != CAUSE_FALLBACK && !is_one_shot(release->settings))
        fall_back(app, fallback, rejected);
    else
        start_failed(app, status, why);
}

static void live_domain_failed(struct generation *live, const struct domain *domain, bool was_ready,
                               int status, const struct failure *failure)
{
    struct app *app = live->app;
    const struct settings *settings = live->release.settings;
    replace_string(&app->backoff.last_error, failure->text);
    if (domain->active)
        live->proven_at = NEVER;
    if (live->failed_probation)
        return;

    bool on_probation =
        !release_equal(&live->release, &app->releases.last_good) && !is_one_shot(settings);
    const struct release *fallback = on_probation ? fallback_from(app, &live->release) : NULL;
    if (fallback && live->cause != CAUSE_FALLBACK) {
        release_clear(&app->releases.last_live);
        if (!app->candidate) {
            blame(app, live, failure);
            live->failed_probation = true;
            fall_back(app, fallback, live);
            return;
        }
    }
    if (settings->restart == RESTART_NEVER && domain->active) {
        finish_instance(domain, status);
        return;
    }
    millis now = world_now();
    if (was_ready && now - domain->launched_at >= settings->backoff.stable)
        app->backoff.failures = 0;
    /* What stands in for a rejected release is failing as well: give that another chance. */
    app->backoff.retry_desired =
        !was_ready || (live->cause == CAUSE_FALLBACK && now - live->live_at < settings->probation);
    back_off(app, status, failure->text);
}

/* Whether exiting with status 0 was the domain's job done, and no failure. */
static bool may_finish(const struct domain *domain)
{
    const struct generation *generation = domain->generation;
    const struct settings *settings = generation->release.settings;
    if (settings->restart == RESTART_ALWAYS || !domain->active)
        return false;
    return generation->stage == STAGE_LIVE || is_one_shot(settings) ||
           (!generation->app->live && !settings->listen.count);
}

void domain_failed(struct domain *domain, enum event_kind kind, int status,
                   const struct failure *failure)
{
    struct generation *generation = domain->generation;
    struct app *app = generation->app;
    if (domain->state >= DOMAIN_DRAINING)
        return;
    bool was_ready = domain->state == DOMAIN_RUNNING;
    domain_stop(domain, "it failed");

    if (generation->stage == STAGE_RETIRED)
        return;
    if (generation == app->backlog) {
        retire(&app->backlog, "failed");
    } else if (status == 0 && may_finish(domain)) {
        finish_instance(domain, 0);
    } else if (generation == app->candidate) {
        reject_candidate(app, status, failure);
    } else {
        report(app, kind, generation, domain, failure->text);
        live_domain_failed(generation, domain, was_ready, status, failure);
    }
}

void advance_finished(struct app *app)
{
    if (app->live && !app->candidate && !wanted_instances(app->live))
        end(app, app->intent.exit_status,
            app->intent.exit_status ? app->backoff.last_error : "exited with status 0");
}

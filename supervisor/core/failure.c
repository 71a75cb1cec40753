/* Who is blamed for a failure, and what is tried next. */
#include "supervisor/core/rules.h"

void forgive_failures(struct app *app)
{
    app->failures = 0;
    app->retry_at = 0;
}

static void end(struct app *app, int status, const char *why)
{
    app->ending = status ? ENDED_BADLY : ENDED_WELL;
    app->exit_status = status;
    report(app, status ? EVENT_FAILED : EVENT_EXITED, app->live, NULL, why);
    /* A deploy that is on its way still gets its chance. */
    struct wish wish = app->wish;
    wind_down(app, status ? "failed" : "finished");
    app->wish = wish;
    answer_waiters(app, WAIT_SWAP, status ? why : NULL);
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
    if (++app->failures >= settings->give_up && settings->give_up && !app->candidate) {
        AUTO_FREE char *final =
            format("gave up after %u failures in a row: %s", app->failures, why);
        replace_string(&app->last_error, final);
        end(app, status ? status : 1, final);
        return;
    }
    millis delay = backoff_delay(settings, app->failures);
    app->retry_at = from_now(delay);
    app->restarts++;
    app->again = true;
    if (delay) {
        AUTO_FREE char *plan = format("failed %u times in a row; trying again in %s", app->failures,
                                      duration_label(delay).text);
        report(app, EVENT_BACKOFF, app->live, NULL, plan);
    }
}

void start_failed(struct app *app, int status, const char *why)
{
    if (app->settings->restart == RESTART_NEVER) {
        end(app, status ? status : 1, why);
        return;
    }
    app->retry_newest = true;
    back_off(app, status, why);
}

/* A deploy that failed through no fault of its own is tried again, patiently. */
void refuse_source(struct app *app, const char *why)
{
    replace_string(&app->refusal, why);
    app->shortages = world_is_shortage(why) ? app->shortages + 1 : 0;
    millis delay = SECOND << (app->shortages < 6 ? app->shortages : 6) >> 1;
    app->redeploy_at = app->shortages ? from_now(delay) : 0;
}

void advance_retry(struct app *app)
{
    if (app->redeploy_at && app->refusal && app->live && !app->candidate &&
        due(app, app->redeploy_at)) {
        app->redeploy_at = 0;
        wish_for(app, (struct wish){.cause = CAUSE_RETRY});
    }
    if (!app->retry_newest || app->candidate || app->leaving || !due(app, app->retry_at))
        return;
    app->retry_newest = false;
    if (!app->live)
        wish_for(app, (struct wish){.cause = CAUSE_RETRY});
    else if (app->newest.settings && !release_equal(&app->newest, &app->live->release))
        begin_swap(app, &app->newest, CAUSE_RETRY, "what ran in its place fails too");
}

static void blame(struct app *app, const struct generation *generation, const char *why)
{
    replace_string(&app->last_error, why);
    if (release_equal(&generation->release, &app->newest) && generation->cause != CAUSE_RECYCLE &&
        !release_equal(&generation->release, &app->good))
        refuse_source(app, why);
}

static void fall_back(struct app *app, const struct release *to, const struct generation *from)
{
    AUTO_FREE char *why = format("generation %u failed", from->number);
    begin_swap(app, to, CAUSE_FALLBACK, why);
}

void reject_candidate(struct app *app, int status, const char *why)
{
    struct generation *rejected = app->candidate;
    const struct release *release = &rejected->release;
    report(app, EVENT_REJECTED, rejected, NULL, why);
    blame(app, rejected, why);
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
        if (live->condemned && rejected->cause == CAUSE_FALLBACK)
            back_off(app, status, why);
        live->condemned = false;
        return;
    }
    const struct release *fallback = fallback_from(app, release);
    if (fallback && rejected->cause != CAUSE_FALLBACK && !is_one_shot(release->settings))
        fall_back(app, fallback, rejected);
    else
        start_failed(app, status, why);
}

static void live_domain_failed(struct generation *live, const struct domain *domain, bool was_ready,
                               int status, const char *why)
{
    struct app *app = live->app;
    const struct settings *settings = live->release.settings;
    replace_string(&app->last_error, why);
    if (domain->active)
        live->proven_at = NEVER;
    if (live->condemned)
        return;

    bool on_probation = !release_equal(&live->release, &app->good) && !is_one_shot(settings);
    const struct release *fallback = on_probation ? fallback_from(app, &live->release) : NULL;
    if (fallback && live->cause != CAUSE_FALLBACK) {
        release_clear(&app->latest);
        if (!app->candidate) {
            blame(app, live, why);
            live->condemned = true;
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
        app->failures = 0;
    /* What stands in for a rejected release is failing as well: give that another chance. */
    app->retry_newest =
        !was_ready || (live->cause == CAUSE_FALLBACK && now - live->live_at < settings->probation);
    back_off(app, status, why);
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

void domain_failed(struct domain *domain, enum event_kind kind, int status, const char *why)
{
    struct generation *generation = domain->generation;
    struct app *app = generation->app;
    if (domain->state >= DOMAIN_DRAINING)
        return;
    bool was_ready = domain->state == DOMAIN_RUNNING;
    domain_stop(domain, "it failed");

    if (generation->stage == STAGE_RETIRED)
        return;
    if (generation == app->relief) {
        retire(&app->relief, "failed");
    } else if (status == 0 && may_finish(domain)) {
        finish_instance(domain, 0);
    } else if (generation == app->candidate) {
        reject_candidate(app, status, why);
    } else {
        report(app, kind, generation, domain, why);
        live_domain_failed(generation, domain, was_ready, status, why);
    }
}

void advance_finished(struct app *app)
{
    if (app->live && !app->candidate && !wanted_instances(app->live))
        end(app, app->exit_status, app->exit_status ? app->last_error : "exited with status 0");
}

/* Looking after the live generation: restarts and probation. */
#include "supervisor/core/rules.h"

static void prove(struct generation *live)
{
    struct app *app = live->app;
    if (release_equal(&live->release, &app->releases.last_good) || !due(app, live->proven_at))
        return;
    release_copy(&app->releases.last_good, &live->release);
    note_live(live);
    if (release_equal(&live->release, &app->releases.desired) &&
        same_string(app->releases.source_snapshot, live->release.snapshot))
        replace_string(&app->deploy.refusal, NULL);
    report(app, EVENT_PROVEN, live, NULL, "it is now the last good one");
}

void advance_live(struct app *app)
{
    struct generation *live = app->live;
    if (!live)
        return;
    if (live_must_yield(app)) {
        retire(&app->backlog, "replaced");
        EACH (domain, &live->domains)
            if (domain->active)
                domain_drain(domain);
        return;
    }
    if (live->failed_probation)
        return;
    /* A standby takes over at once; only launching waits for the backoff. */
    start_loaded(live);
    if (due(app, app->backoff.retry_at))
        launch_missing(live);
    if (live == app->live && count_domains(live, DOMAIN_RUNNING))
        prove(live);
}

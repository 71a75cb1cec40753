/* A swap, from top to bottom. What happens when a stage fails is in failure.c. */
#include "supervisor/core/rules.h"

/* Those who waited for the old candidate now wait for its successor: the last content wins. */
void overtake_candidate(struct app *app)
{
    if (!app->candidate)
        return;
    report(app, EVENT_OVERTAKEN, app->candidate, NULL, "a newer change came before it was ready");
    retire(&app->candidate, "overtaken");
}

struct generation *begin_swap(struct app *app, const struct release *release, enum cause cause,
                              const char *why)
{
    struct generation *candidate = generation_new(app, release, cause);
    candidate->number = ++app->releases.generations;
    candidate->why = copy_string(why);
    overtake_candidate(app);
    app->candidate = candidate;
    app->backoff.retry_desired = false;
    app->work.again = true;
    report(app, EVENT_TRYING, candidate, NULL, why);
    return candidate;
}

/* A migration is never cut short by a newer deploy, and a fresh start follows a finished stop. */
static bool has_room(const struct generation *candidate)
{
    const struct app *app = candidate->app;
    EACH (old, &app->retired)
        EACH (domain, &old->domains)
            if (domain->prepares || (!app->live && domain->active))
                return false;
    return count_retired(app) <= MOST_DRAINING;
}

static bool is_prepared(struct generation *candidate)
{
    if (!TAILQ_EMPTY(&candidate->domains))
        return false;
    if (candidate->prepared || !needs_preparing(candidate))
        return true;
    launch_prepare(candidate);
    return false;
}

static bool is_loaded(struct generation *candidate)
{
    if (!candidate->release.settings->module)
        return true;
    launch_missing(candidate);
    return count_domains(candidate, DOMAIN_LOADED) >= wanted_instances(candidate);
}

bool live_must_yield(const struct app *app)
{
    const struct generation *candidate = app->candidate;
    return app->live && candidate && candidate->stage >= STAGE_CLEARING &&
           candidate->release.settings->swap == SWAP_REPLACE;
}

/* A candidate normally gets sockets that only probes reach. When nothing else serves, it may have
 * those where clients wait instead, if that cannot harm them or nothing else could answer them. */
static bool should_take_front(const struct generation *candidate)
{
    struct app *app = candidate->app;
    const struct settings *settings = candidate->release.settings;
    if (others_active(candidate))
        return false;
    if (release_equal(&candidate->release, &app->releases.last_good) ||
        release_equal(&candidate->release, &app->releases.last_live))
        return true;
    const struct health *health = &settings->health;
    bool accepting_proves_it = !health->http && !health->command.count && !health->method &&
                               !settings->ready_notify && !settings->ready_after;
    if (accepting_proves_it && !app->live)
        return true;
    return settings->swap == SWAP_REPLACE &&
           (listens_on_a_path(settings) || world_clients_queued(app, NO_SOCKETS));
}

static bool is_clear(struct generation *candidate)
{
    const struct settings *settings = candidate->release.settings;
    if (settings->swap == SWAP_REPLACE && others_active(candidate))
        return false;
    if (!settings->listen.count)
        return true;
    AUTO_FAILURE struct failure failure = {0};
    candidate->app->ports.open = true;
    candidate->slot = world_lend(candidate, should_take_front(candidate), &failure);
    if (candidate->slot != NO_SOCKETS)
        return true;
    reject_candidate(candidate->app, 1, &failure);
    return false;
}

static bool is_ready(struct generation *candidate)
{
    launch_missing(candidate);
    start_loaded(candidate);
    return count_domains(candidate, DOMAIN_RUNNING) >= wanted_instances(candidate);
}

static void go_live(struct app *app)
{
    struct generation *fresh = app->candidate, *old = app->live;
    const struct settings *settings = fresh->release.settings;
    /* A recycle does not make probation start over, or a frequent one would prevent its end. */
    bool goes_on = old && old->proven_at != NEVER && release_equal(&old->release, &fresh->release);
    fresh->proven_at = goes_on ? old->proven_at : from_now(settings->probation);
    /* What ran until it was recycled has ended any row of failures. */
    if (goes_on && fresh->cause == CAUSE_RECYCLE)
        reset_backoff(app);
    fresh->recycle_at = from_now(settings->recycle.every);
    app->recycling.next_time = app->recycling.look_at = 0;
    fresh->live_at = app->ports.used_at = world_now();
    fresh->served = true;
    if (old && old->failed_probation && fresh->cause == CAUSE_FALLBACK)
        forget_kept(app, old->release.snapshot);

    AUTO_FREE char *why =
        format("replaced by generation %u (%s)", fresh->number, cause_names[fresh->cause]);
    retire(&app->live, why);
    retire(&app->backlog, why);
    app->live = take_pointer(&app->candidate);
    app->ports.paused = false;
    app->ports.backlog_generations = app->deploy.shortages = 0;
    app->backoff.retry_at = 0;
    if ((fresh->cause == CAUSE_DEPLOY || fresh->cause == CAUSE_SETTINGS) && !app->deploy.refusal)
        replace_string(&app->backoff.last_error, NULL);
    note_live(fresh);
    world_promote(fresh);
    tell_followers(app);
    report(app, fresh->cause == CAUSE_FALLBACK ? EVENT_ROLLED_BACK : EVENT_LIVE, fresh, NULL,
           fresh->why);
    answer_waiters(app, WAIT_SWAP, NULL);
}

static bool stage_is_over(struct generation *candidate)
{
    if (candidate->stage != STAGE_QUEUED && !world_knows_user(candidate))
        return false;
    switch (candidate->stage) {
    case STAGE_QUEUED:
        return has_room(candidate);
    case STAGE_CHECKING:
        return ensure_checked(candidate);
    case STAGE_PREPARING:
        return is_prepared(candidate);
    case STAGE_LOADING:
        return is_loaded(candidate);
    case STAGE_CLEARING:
        return is_clear(candidate);
    case STAGE_STARTING:
        return is_ready(candidate);
    default:
        return false;
    }
}

void advance_candidate(struct app *app)
{
    struct generation *candidate = app->candidate;
    if (!candidate || !stage_is_over(candidate) || candidate != app->candidate)
        return;
    if (++candidate->stage == STAGE_LIVE)
        go_live(app);
    app->work.again = true;
}

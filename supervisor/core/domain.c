/* One domain, from its launch until its last process is gone. */
#include "supervisor/core/rules.h"

/* Nothing announces a queue becoming empty or a connection closing, so draining looks again. */
#define DRAIN_STEP ((millis)20)

static millis time_allowed(const struct settings *settings, enum domain_state state)
{
    switch (state) {
    case DOMAIN_PREPARING:
        return settings->prepare_timeout;
    case DOMAIN_LOADING:
    case DOMAIN_STARTING:
        return settings->start_timeout;
    case DOMAIN_DRAINING:
        return settings->drain;
    case DOMAIN_STOPPING:
        return settings->stop_timeout;
    default:
        return NEVER;
    }
}

/* The one place where a domain's state changes. */
void domain_enter(struct domain *domain, enum domain_state state)
{
    domain->state = state;
    domain->active |= state == DOMAIN_STARTING;
    domain->deadline = from_now(time_allowed(settings_of(domain), state));
    app_of(domain)->work.again = true;
}

struct domain *domain_new(struct generation *generation, enum domain_state state)
{
    struct domain *domain = NEW(struct domain);
    domain->generation = generation;
    domain->prepares = state == DOMAIN_PREPARING;
    domain->launched_at = world_now();
    TAILQ_INIT(&domain->calls);
    TAILQ_INSERT_TAIL(&generation->domains, domain, link);
    domain_enter(domain, state);
    return domain;
}

void domain_free(struct domain *domain)
{
    struct generation *generation = domain->generation;
    TAILQ_REMOVE(&generation->domains, domain, link);
    /* It may have written where it ran. */
    generation->checked &= generation->stage != STAGE_LIVE;
    generation->app->work.again = true;
    free(domain);
}

static void domain_kill(struct domain *domain)
{
    domain_enter(domain, DOMAIN_KILLED);
    if (domain->world)
        world_kill(domain);
}

void domain_stop(struct domain *domain, const char *why)
{
    if (domain->state >= DOMAIN_STOPPING)
        return;
    /* Loading has no effect on the outside, and may be what hangs. */
    if (domain->state == DOMAIN_LOADING || !domain->world) {
        domain_kill(domain);
        return;
    }
    domain_enter(domain, DOMAIN_STOPPING);
    world_stop(domain, why);
}

void domain_drain(struct domain *domain)
{
    if (domain->state < DOMAIN_DRAINING && domain->state != DOMAIN_PREPARING) {
        if (domain->state == DOMAIN_LOADING)
            domain_kill(domain);
        else
            domain_enter(domain, DOMAIN_DRAINING);
    }
}

/* A module closes its own connections when it is asked to stop; a command may just exit. */
static bool has_clients(const struct generation *generation)
{
    if (generation->slot == NO_SOCKETS || !generation->served)
        return false;
    return world_clients_queued(generation->app, generation->slot) ||
           (!generation->release.settings->module &&
            world_clients_connected(generation->app, generation->slot));
}

static void time_out(struct domain *domain)
{
    const struct settings *settings = settings_of(domain);
    const char *task = domain->state == DOMAIN_PREPARING ? "prepare did not finish"
                       : domain->state == DOMAIN_LOADING ? "did not load"
                                                         : "did not become ready";
    AUTO_FAILURE struct failure failure = {0};
    failure_set(&failure, 0, "%s within %s", task,
                duration_label(time_allowed(settings, domain->state)).text);
    world_explain(domain, true, &failure);
    domain_failed(domain, EVENT_UNHEALTHY, 1, &failure);
}

static void advance_domain(struct domain *domain, bool clients)
{
    struct generation *generation = domain->generation;
    struct app *app = generation->app;
    bool late = due(app, domain->deadline);
    if (domain->state == DOMAIN_DRAINING) {
        bool drained = late || (!domain->call_count && !(domain->active && clients));
        if (drained && world_has_time(app))
            domain_stop(domain, generation->stage == STAGE_RETIRED ? generation->why : "replaced");
        else if (!drained && !domain->call_count)
            due(app, from_now(DRAIN_STEP));
    } else if (domain->state == DOMAIN_STOPPING && late) {
        AUTO_FREE char *why =
            format("killed: it did not stop within %s",
                   duration_label(generation->release.settings->stop_timeout).text);
        report(app, EVENT_WARNING, generation, domain, why);
        domain_kill(domain);
    } else if (late) {
        time_out(domain);
    }
}

/* A failure can move generations between roles, so the walk ends there and starts over. */
void advance_domains(struct app *app)
{
    EACH_GENERATION (generation, app) {
        enum stage stage = generation->stage;
        bool clients = count_domains(generation, DOMAIN_DRAINING) && has_clients(generation);
        EACH (domain, &generation->domains) {
            advance_domain(domain, clients);
            if (generation->stage != stage)
                return;
        }
    }
}

void domain_loaded(struct domain *domain)
{
    if (domain->state == DOMAIN_LOADING)
        domain_enter(domain, DOMAIN_LOADED);
    app_advance(app_of(domain));
}

void domain_ready(struct domain *domain)
{
    struct generation *generation = domain->generation;
    if (domain->state == DOMAIN_STARTING) {
        domain_enter(domain, DOMAIN_RUNNING);
        if (generation->stage == STAGE_LIVE) {
            report(generation->app, EVENT_RESTARTED, generation, domain, NULL);
            if (generation->proven_at == NEVER)
                generation->proven_at = from_now(generation->release.settings->probation);
        }
    }
    app_advance(generation->app);
}

void domain_withdraw(struct domain *domain)
{
    domain_kill(domain);
    app_advance(app_of(domain));
}

void domain_gone(struct domain *domain)
{
    struct app *app = app_of(domain);
    domain_free(domain);
    app_advance(app);
}

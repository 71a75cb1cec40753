/* Which domain gets a call. A call that has been read is never given to another. */
#include "supervisor/core/rules.h"

struct domain *find_domain(const struct app *app, uint64_t id)
{
    EACH_GENERATION (generation, app)
        EACH (domain, &generation->domains)
            if (domain->id == id)
                return domain;
    return NULL;
}

/* The least busy; among equals the least used, so that all take turns. */
static struct domain *pick_domain(const struct app *app)
{
    struct domain *best = NULL;
    if (app->live)
        EACH (domain, &app->live->domains)
            if (domain->state == DOMAIN_RUNNING &&
                (!best || domain->call_count < best->call_count ||
                 (domain->call_count == best->call_count &&
                  domain->calls_served < best->calls_served)))
                best = domain;
    return best;
}

static const char *refusal(const struct call *call, const struct domain *named)
{
    const struct app *app = call->app;
    if (call->only_domain)
        return !named || named->state >= DOMAIN_STOPPING ? "that domain has unloaded" : NULL;
    if (!app->intent.wanted || app->intent.ending == ENDED_WELL)
        return "the app is stopped";
    return app->intent.ending ? "the app has failed" : NULL;
}

bool app_keeps_calls_waiting(const struct app *app)
{
    return app->intent.wanted && !app->intent.ending && !pick_domain(app);
}

void call_place(struct call *call, struct domain *domain)
{
    call->app = app_of(domain);
    call->domain = domain;
    TAILQ_INSERT_TAIL(&domain->calls, call, link);
    domain->call_count++;
}

static struct domain *take_from_domain(struct call *call)
{
    struct domain *domain = take_pointer(&call->domain);
    TAILQ_REMOVE(&domain->calls, call, link);
    domain->call_count--;
    return domain;
}

static void route(struct call *call)
{
    struct app *app = call->app;
    struct domain *domain =
        call->only_domain ? find_domain(app, call->only_domain) : pick_domain(app);
    const char *why = refusal(call, domain);
    if (!why && (!domain || !domain->active || domain->state == DOMAIN_STARTING))
        return;
    TAILQ_REMOVE(&app->calls, call, link);
    if (why) {
        world_refuse(call, why);
        return;
    }
    call_place(call, domain);
    if (!world_deliver(call)) {
        take_from_domain(call);
        world_refuse(call, "that domain serves no methods");
    }
}

void advance_calls(struct app *app)
{
    EACH_SAFELY (call, &app->calls)
        route(call);
    if (!TAILQ_EMPTY(&app->calls))
        end_dormancy(app);
}

/* This and call_finished run for every call, so they advance the app only when they must. */
void app_call(struct app *app, struct call *call)
{
    call->app = app;
    call->domain = NULL;
    TAILQ_INSERT_TAIL(&app->calls, call, link);
    if (app->intent.dormant)
        app_advance(app);
    else
        route(call);
}

void call_finished(struct call *call)
{
    struct app *app = call->app;
    struct domain *domain = take_from_domain(call);
    const struct settings *settings = settings_of(domain);
    if (settings->idle != NEVER && app->ports.used_at < world_now())
        app->ports.used_at = world_now();
    if (++domain->calls_served == settings->recycle.calls || domain->state == DOMAIN_DRAINING)
        world_wake_at(app, 0);
}

void call_withdraw(struct call *call)
{
    if (call->domain)
        call_finished(call);
    else
        TAILQ_REMOVE(&call->app->calls, call, link);
}

void call_unread(struct call *call)
{
    take_from_domain(call);
    TAILQ_INSERT_HEAD(&call->app->calls, call, link);
}

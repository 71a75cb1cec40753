/* The fake world's domains, and the calls in them. */
#include <errno.h>

#include "tests/unit/core/facts.h"

struct fake_call {
    struct call call;
    bool delivered;
};

bool others_at_work(const struct generation *generation)
{
    EACH_GENERATION (other, generation->app)
        EACH (domain, &other->domains)
            if (other != generation && domain->world && domain->world->started)
                return true;
    return false;
}

void end_call(struct call *call)
{
    PROMISE(world.open_calls--, "a call is answered once");
    cancel_facts(call);
    free(call);
}

static struct domain *domain_in(const struct fact *fact)
{
    return ((struct domain_world *)fact->subject)->domain;
}

static void on_gone(const struct fact *fact)
{
    struct domain *domain = domain_in(fact);
    free(take_pointer(&domain->world));
    world.processes--;
    domain_gone(domain);
}

void crash(struct domain *domain, int status)
{
    struct domain_world *process = domain->world;
    if (process->exited)
        return;
    process->exited = true;
    cancel_facts(process);
    for (struct call *call; (call = TAILQ_LAST(&domain->calls, calls));) {
        if (draw(2)) {
            call_finished(call);
            end_call(call);
        } else {
            cancel_facts(call);
            ((struct fake_call *)call)->delivered = false;
            call_unread(call);
        }
    }
    later(draw(4) ? 0 : draw(50), on_gone, domain->world, 0);
    domain_exited(domain, status, "it exited", world.faults && !draw(10));
}

static void on_exit_due(const struct fact *fact)
{
    crash(domain_in(fact), (int)fact->number);
}

static void on_loaded(const struct fact *fact)
{
    domain_loaded(domain_in(fact));
}

static void on_ready(const struct fact *fact)
{
    domain_ready(domain_in(fact));
}

void world_start(struct domain *domain)
{
    struct domain_world *process = domain->world;
    const struct generation *generation = domain->generation;
    PROMISE(!process->started, "a domain starts once");
    PROMISE(generation->release.settings->swap == SWAP_OVERLAP || !others_at_work(generation),
            "under replace, two generations are never active at once");
    process->started = true;
    if (process->exited)
        return;
    if (process->behaviour == EXITS_EARLY || world.outage)
        later(1 + draw(20), on_exit_due, domain->world, 1);
    else if (process->behaviour != HANGS)
        later(1 + draw(50), on_ready, domain->world, 0);
    if (process->behaviour == CRASHES_LATER)
        later(100 + draw(2000), on_exit_due, domain->world, 139);
}

bool world_has_time(struct app *app)
{
    bool refused = world.faults && !draw(4);
    app->world->awaits_turn |= refused;
    return !refused;
}

bool world_knows_app_user(struct app *app)
{
    return world_has_time(app);
}

bool world_knows_user(struct generation *generation)
{
    return world_has_time(generation->app);
}

uint64_t world_new_id(void)
{
    static uint64_t last_id;
    return ++last_id;
}

bool world_launch(struct domain *domain, struct failure *failure)
{
    const struct generation *generation = domain->generation;
    struct app_world *fake = generation->app->world;
    int content = content_of(generation->release.snapshot);
    enum behaviour behaviour = world.behaviours[content < 0 ? fake->content : content];
    PROMISE(content < 0 || store_of(generation)->stored[content],
            "what is launched is in the store");
    PROMISE(generation->app->intent.wanted, "a stopped app stays stopped");
    fake->launches++;
    if (behaviour == FAILS_TO_LAUNCH)
        return FAIL_BECAUSE(failure, ENOENT, "no such file");
    struct domain_world *process = domain->world = NEW(struct domain_world);
    *process = (struct domain_world){domain, behaviour, .started = false};
    world.processes++;
    if (domain->prepares)
        later(1 + draw(300), on_exit_due, domain->world, behaviour == FAILS_TO_PREPARE);
    else if (generation->release.settings->module)
        later(1 + draw(50), on_loaded, domain->world, 0);
    else
        world_start(domain);
    return true;
}

void world_stop(struct domain *domain, const char *why)
{
    struct domain_world *process = domain->world;
    PROMISE(why && !process->stopped, "a domain is asked to stop once, with a reason");
    process->stopped = true;
    if (!process->exited && process->behaviour != IGNORES_STOP && process->behaviour != HANGS)
        later(draw(30), on_exit_due, domain->world, draw(5) ? 0 : 139);
}

void world_kill(struct domain *domain)
{
    if (!domain->world->exited)
        later(1, on_exit_due, domain->world, 137);
}

void world_explain(const struct domain *domain, bool timed_out, struct failure *failure)
{
    PROMISE(!timed_out || domain->deadline <= world.now, "a domain has all of its time");
    PROMISE(domain->world && failure->text, "only a launched domain's failure is explained");
}

struct domain *some_domain(const struct app_world *fake)
{
    struct domain *chosen = NULL;
    unsigned seen = 0;
    EACH_GENERATION (generation, fake->app)
        EACH (domain, &generation->domains)
            if (!draw(++seen))
                chosen = domain;
    return chosen;
}

static void on_timeout(const struct fact *fact)
{
    call_withdraw(fact->subject);
    end_call(fact->subject);
}

static void on_reply(const struct fact *fact)
{
    world.calls_run++;
    call_finished(fact->subject);
    end_call(fact->subject);
}

void make_call(struct app_world *fake)
{
    struct call *call = &NEW(struct fake_call)->call;
    world.open_calls++;
    later(30 * SECOND, on_timeout, call, 0);
    app_call(fake->app, call);
}

bool world_deliver(struct call *call)
{
    struct fake_call *fake = (struct fake_call *)call;
    PROMISE(!fake->delivered, "a call runs at most once");
    PROMISE(call->domain->generation == call->app->live && call->domain->state == DOMAIN_RUNNING,
            "only a ready domain of the live generation gets calls");
    fake->delivered = true;
    later(draw(8) ? draw(5) : draw(8000), on_reply, call, 0);
    return true;
}

void world_refuse(struct call *call, const char *why)
{
    PROMISE(why && (!call->app->intent.wanted || call->app->intent.ending),
            "a call waits while there is hope");
    end_call(call);
}

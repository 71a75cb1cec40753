/* The fake world's domains, and the calls in them. */
#include "tests/unit/core/facts.h"

struct process {
    enum temper temper;
    bool started, stopped, exited;
};

struct fake_call {
    struct call call;
    bool delivered;
};

bool others_at_work(const struct generation *generation)
{
    EACH_GENERATION (other, generation->app)
        EACH (domain, &other->domains)
            if (other != generation && domain->world && ((struct process *)domain->world)->started)
                return true;
    return false;
}

static void end_call(struct call *call)
{
    PROMISE(world.open_calls--, "a call is answered once");
    never_mind(call);
    free(call);
}

static void on_gone(const struct fact *fact)
{
    struct domain *domain = fact->subject;
    free(take_pointer(&domain->world));
    world.processes--;
    domain_gone(domain);
}

void crash(struct domain *domain, int status)
{
    struct process *process = domain->world;
    if (process->exited)
        return;
    process->exited = true;
    never_mind(domain);
    for (struct call *call; (call = TAILQ_LAST(&domain->calls, calls));) {
        if (draw(2)) {
            call_finished(call);
            end_call(call);
        } else {
            never_mind(call);
            ((struct fake_call *)call)->delivered = false;
            call_unread(call);
        }
    }
    later(draw(4) ? 0 : draw(50), on_gone, domain, 0);
    domain_exited(domain, status, "it exited");
}

static void on_exit_due(const struct fact *fact)
{
    crash(fact->subject, (int)fact->number);
}

static void on_loaded(const struct fact *fact)
{
    domain_loaded(fact->subject);
}

static void on_ready(const struct fact *fact)
{
    domain_ready(fact->subject);
}

void world_start(struct domain *domain)
{
    struct process *process = domain->world;
    const struct generation *generation = domain->generation;
    PROMISE(!process->started, "a domain starts once");
    PROMISE(generation->release.settings->swap == SWAP_OVERLAP || !others_at_work(generation),
            "under replace, two generations are never active at once");
    process->started = true;
    if (process->exited)
        return;
    if (process->temper == EXITS_EARLY || world.outage)
        later(1 + draw(20), on_exit_due, domain, 1);
    else if (process->temper != HANGS)
        later(1 + draw(50), on_ready, domain, 0);
    if (process->temper == CRASHES_LATER)
        later(100 + draw(2000), on_exit_due, domain, 139);
}

bool world_has_time(struct app *app)
{
    bool refused = world.mischief && !draw(4);
    fake_of(app)->awaits_turn |= refused;
    return !refused;
}

bool world_launch(struct domain *domain, char **error)
{
    static uint64_t last_id;
    const struct generation *generation = domain->generation;
    struct fake_app *fake = fake_of(generation->app);
    int content = content_of(generation->release.snapshot);
    enum temper temper = world.tempers[content < 0 ? fake->content : content];
    PROMISE(content < 0 || fake->stored[content], "what is launched is in the store");
    PROMISE(generation->app->wanted, "a stopped app stays stopped");
    domain->id = ++last_id;
    fake->launches++;
    if (temper == FAILS_TO_LAUNCH)
        return FAIL(error, "no such file");
    struct process *process = domain->world = NEW(struct process);
    process->temper = temper;
    world.processes++;
    if (domain->prepares)
        later(1 + draw(300), on_exit_due, domain, temper == FAILS_TO_PREPARE);
    else if (generation->release.settings->module)
        later(1 + draw(50), on_loaded, domain, 0);
    else
        world_start(domain);
    return true;
}

void world_stop(struct domain *domain, const char *why)
{
    struct process *process = domain->world;
    PROMISE(why && !process->stopped, "a domain is asked to stop once, with a reason");
    process->stopped = true;
    if (!process->exited && process->temper != IGNORES_STOP && process->temper != HANGS)
        later(draw(30), on_exit_due, domain, draw(5) ? 0 : 139);
}

void world_kill(struct domain *domain)
{
    if (!((struct process *)domain->world)->exited)
        later(1, on_exit_due, domain, 137);
}

char *world_explain(struct domain *domain, const char *what)
{
    (void)domain;
    return copy_string(what);
}

struct domain *some_domain(const struct fake_app *fake)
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

void make_call(struct fake_app *fake)
{
    struct call *call = &NEW(struct fake_call)->call;
    world.open_calls++;
    later(30 * SECOND, on_timeout, call, 0);
    app_call(fake->app, call);
}

void world_deliver(struct call *call)
{
    struct fake_call *fake = (struct fake_call *)call;
    PROMISE(!fake->delivered, "a call runs at most once");
    PROMISE(call->domain->generation == call->app->live && call->domain->state == DOMAIN_RUNNING,
            "only a ready domain of the live generation gets calls");
    fake->delivered = true;
    later(draw(8) ? draw(5) : draw(8000), on_reply, call, 0);
}

void world_refuse(struct call *call, const char *why)
{
    PROMISE(why && (!call->app->wanted || call->app->ending), "a call waits while there is hope");
    end_call(call);
}

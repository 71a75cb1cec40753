#include "supervisor/health/checks.h"

#include "supervisor/calls/orders.h"
#include "supervisor/launch/command.h"
#include "supervisor/process/tree.h"
#include "supervisor/traffic/handover.h"
#include "supervisor/traffic/probe.h"

#define SHORTEST_RETRY ((millis)2)
#define SHORTEST_HEALTH_RETRY ((millis)25)
#define LONGEST_RETRY ((millis)250)

struct checks {
    enum {
        CHECK_NOTIFIED,
        CHECK_BOUND,
        CHECK_ACCEPTING,
        CHECK_ALIVE,
        CHECK_HEALTH,
    } step;
    millis began_at;
    struct event *timer, *watchdog;
    struct failure last_failure;
    /* The attempt in progress is one of these. */
    struct probe *probe;
    struct command *command;
    struct order order;
};

static void try_step(struct domain *domain);

static bool has_health(const struct settings *settings)
{
    return settings->health.http || settings->health.command.count || settings->health.method;
}

static void cancel_attempt(struct checks *checks)
{
    probe_cancel(take_pointer(&checks->probe));
    if (checks->command)
        command_cancel(take_pointer(&checks->command));
    order_cancel(&checks->order);
}

void checks_end(struct domain *domain)
{
    AUTO_FREE struct checks *checks = take_pointer(&domain->world->checks);
    if (!checks)
        return;
    cancel_attempt(checks);
    loop_forget(&checks->timer);
    loop_forget(&checks->watchdog);
    failure_free(&checks->last_failure);
}

/* Soon at first, so that a quick start is seen quickly, and then less and less often. */
static void retry(struct checks *checks)
{
    millis least = checks->step == CHECK_HEALTH ? SHORTEST_HEALTH_RETRY : SHORTEST_RETRY;
    millis delay = least + (monotonic_now() - checks->began_at) / 10;
    loop_set(checks->timer, delay < LONGEST_RETRY ? delay : LONGEST_RETRY);
}

ON_EVENT(on_watchdog, domain)
{
    AUTO_FAILURE struct failure failure = {0};
    failure_set(&failure, 0, "the watchdog heard nothing for %s",
                duration_label(settings_of(domain)->watchdog).text);
    domain_unhealthy(domain, &failure);
}

/* What goes on once it is ready. */
static void keep_checking(struct domain *domain)
{
    const struct settings *settings = settings_of(domain);
    struct checks *checks = domain->world->checks;
    if (!has_health(settings) && settings->watchdog == NEVER) {
        checks_end(domain);
        return;
    }
    checks->step = CHECK_HEALTH;
    loop_set(checks->timer, has_health(settings) ? settings->health.every : NEVER);
    checks->watchdog = loop_timer(on_watchdog, domain);
    loop_set(checks->watchdog, settings->watchdog);
}

/* An attempt is over. `failure` is NULL if it passed. */
static void conclude(void *context, const struct failure *failure)
{
    struct domain *domain = context;
    struct checks *checks = domain->world->checks;
    checks->probe = NULL;
    checks->command = NULL;
    if (domain->state == DOMAIN_RUNNING) {
        loop_set(checks->timer, settings_of(domain)->health.every);
        domain_health_checked(domain, failure);
    } else if (domain->state != DOMAIN_STARTING) {
        checks_end(domain);
    } else if (failure) {
        failure_set(&checks->last_failure, failure->cause, "%s", failure->text);
        retry(checks);
    } else if (checks->step < CHECK_HEALTH) {
        checks->step++;
        failure_free(&checks->last_failure);
        try_step(domain);
    } else {
        keep_checking(domain);
        domain_ready(domain);
    }
}

static void conclude_unanswered(struct domain *domain)
{
    AUTO_FAILURE struct failure failure = {0};
    failure_set(&failure, 0, "no answer within %s",
                duration_label(settings_of(domain)->health.timeout).text);
    conclude(domain, &failure);
}

static void on_method_settled(void *domain, const struct message *reply, bool was_read)
{
    (void)was_read;
    if (!reply)
        return;
    int code;
    AUTO_FAILURE struct failure failure = {reply->error.bytes ? message_error(reply, &code) : NULL,
                                           0};
    conclude(domain, failure.text ? &failure : NULL);
}

static void ask_method(struct domain *domain, const char *method)
{
    AUTO_BUFFER struct buffer params = new_object();
    add_text_member(&params, "method", method);
    close_object(&params);
    struct order *order = &domain->world->checks->order;
    *order = (struct order){.settled = on_method_settled, .context = domain};
    order_send(domain->world->orders, order, "call", slice_of(params.bytes));
}

static void on_command_done(void *domain, const struct command_result *result)
{
    if (result->timed_out)
        conclude_unanswered(domain);
    else
        conclude(domain, result->status ? &result->failure : NULL);
}

static struct command *run_command(struct domain *domain, const struct health *health)
{
    const struct generation *generation = domain->generation;
    struct command_plan plan = {.settings = generation->release.settings,
                                .snapshot = generation->release.snapshot,
                                .run_directory = generation->run_directory,
                                .arguments = &health->command,
                                .timeout = health->timeout};
    strings_push(&plan.variables, format("MOLT_DOMAIN=%ju", (uintmax_t)domain->id));
    strings_push(&plan.variables, format("MOLT_GENERATION=%u", generation->number));
    strings_push(&plan.variables, format("MOLT_INSTANCE=%u", domain->instance));
    strings_push(&plan.variables, format("MAINPID=%d", tree_pid(domain->world->tree)));
    return command_run(app_of(domain), plan, on_command_done, domain);
}

static void check_health(struct domain *domain)
{
    const struct settings *settings = settings_of(domain);
    const struct health *health = &settings->health;
    struct checks *checks = domain->world->checks;
    if (!has_health(settings) || !domain_needs_health_check(domain)) {
        conclude(domain, NULL);
        return;
    }
    /* A command keeps its own time. */
    loop_set(checks->timer, health->command.count ? NEVER : health->timeout);
    if (health->http)
        checks->probe = probe_start(PROBE_HTTP, app_of(domain)->world->ports,
                                    domain->generation->slot, settings, conclude, domain);
    else if (health->method)
        ask_method(domain, health->method);
    else
        checks->command = run_command(domain, health);
}

static void try_step(struct domain *domain)
{
    const struct settings *settings = settings_of(domain);
    const struct domain_world *world = domain->world;
    struct checks *checks = world->checks;
    millis to_live = checks->began_at + settings->ready_after - monotonic_now();
    if (checks->step == CHECK_NOTIFIED && settings->ready_notify && !world->notified)
        failure_set(&checks->last_failure, 0, "it has not sent READY=1");
    else if (checks->step == CHECK_BOUND && world->handover && !handover_complete(world->handover))
        retry(checks);
    else if (checks->step == CHECK_ACCEPTING && settings->listen.count && !settings->module)
        checks->probe = probe_start(PROBE_ACCEPTING, app_of(domain)->world->ports,
                                    domain->generation->slot, settings, conclude, domain);
    else if (checks->step == CHECK_ALIVE && to_live > 0)
        loop_set(checks->timer, to_live);
    else if (checks->step == CHECK_HEALTH)
        check_health(domain);
    else
        conclude(domain, NULL);
}

ON_EVENT(on_timer, context)
{
    struct domain *domain = context;
    struct checks *checks = domain->world->checks;
    if (domain->state >= DOMAIN_DRAINING) {
        checks_end(domain);
    } else if (checks->probe || checks->order.orders) {
        cancel_attempt(checks);
        conclude_unanswered(domain);
    } else {
        try_step(domain);
    }
}

void checks_begin(struct domain *domain)
{
    const struct settings *settings = settings_of(domain);
    struct checks *checks = domain->world->checks = NEW(struct checks);
    checks->timer = loop_timer(on_timer, domain);
    checks->began_at = settings->module ? monotonic_now() : domain->launched_at;
    if (domain->state == DOMAIN_RUNNING)
        keep_checking(domain);
    else if (settings->module && domain->world->orders)
        try_step(domain);
    else /* A command is launched from within the core, which must not be called back. */
        loop_set(checks->timer, settings->listen.count ? 0 : settings->ready_after);
}

void checks_heard(struct domain *domain, bool ready, bool alive)
{
    const struct settings *settings = settings_of(domain);
    struct checks *checks = domain->world->checks;
    if (checks && alive && checks->watchdog)
        loop_set(checks->watchdog, settings->watchdog);
    if (checks && ready && checks->step == CHECK_NOTIFIED && settings->ready_notify)
        loop_set(checks->timer, 0);
}

void checks_explain(const struct domain *domain, struct failure *failure)
{
    const struct checks *checks = domain->world->checks;
    const char *last = checks ? checks->last_failure.text : "its start has not returned";
    int cause = checks ? checks->last_failure.cause : 0;
    if (checks && checks->step == CHECK_HEALTH)
        failure_set(failure, cause, "%s: health: %s", failure->text, last ? last : "no answer");
    else if (last || checks->step == CHECK_ACCEPTING)
        failure_set(failure, cause, "%s: %s", failure->text,
                    last ? last : "it has not accepted a connection");
    struct handover *handover = domain->world->handover;
    AUTO_FREE char *unbound = handover ? handover_explain(handover) : NULL;
    if (unbound)
        failure_set(failure, cause, "%s; %s", failure->text, unbound);
}

/* Whether a domain works. Readiness is a row of steps, each tried until it passes; the last one,
 * health, is then repeated for as long as the domain runs. */
#include "supervisor/process/notify.h"
#include "supervisor/traffic/handover.h"
#include "supervisor/traffic/probe.h"
#include "supervisor/wiring/domains.h"

#define SHORTEST_RETRY ((millis)2)
#define SHORTEST_HEALTH_RETRY ((millis)25)
#define LONGEST_RETRY ((millis)250)

static void try_step(struct domain_io *io);

static bool has_health(const struct settings *settings)
{
    return settings->health.http || settings->health.command.count || settings->health.method;
}

static void cancel_attempt(struct checks *checks)
{
    if (checks->probe)
        probe_cancel(take_pointer(&checks->probe));
    if (checks->helper)
        helper_cancel(take_pointer(&checks->helper));
    order_cancel(&checks->order);
}

void checks_end(struct domain_io *io)
{
    struct checks *checks = &io->checks;
    cancel_attempt(checks);
    loop_forget(&checks->timer);
    loop_forget(&checks->watchdog);
    replace_string(&checks->last_failure, NULL);
}

/* Soon at first, so that a quick start is seen quickly, and then less and less often. */
static void retry(struct domain_io *io, const char *failure)
{
    struct checks *checks = &io->checks;
    millis least = checks->step == CHECK_HEALTH ? SHORTEST_HEALTH_RETRY : SHORTEST_RETRY;
    millis delay = least + (monotonic_now() - checks->began_at) / 10;
    replace_string(&checks->last_failure, failure);
    loop_set(checks->timer, delay < LONGEST_RETRY ? delay : LONGEST_RETRY);
}

ON_EVENT(on_watchdog, io)
{
    AUTO_FREE char *what =
        format("the watchdog heard nothing for %s", duration_label(settings_of(io)->watchdog).text);
    condemn_domain(io, what);
}

static void keep_watch(struct domain_io *io)
{
    const struct settings *settings = settings_of(io);
    struct checks *checks = &io->checks;
    checks->step = CHECK_HEALTH;
    if (has_health(settings))
        loop_set(checks->timer, settings->health.every);
    else
        loop_forget(&checks->timer);
    if (settings->watchdog != NEVER) {
        checks->watchdog = loop_timer(on_watchdog, io);
        loop_set(checks->watchdog, settings->watchdog);
    }
}

static struct domain *first_running(const struct generation *generation)
{
    EACH (domain, &generation->domains)
        if (domain->state == DOMAIN_RUNNING)
            return domain;
    return NULL;
}

/* Instances share their sockets, so an HTTP failure cannot be pinned on one of them. */
static void give_up(struct domain_io *io, const char *failure)
{
    const struct generation *generation = io->domain->generation;
    AUTO_FREE char *what =
        format("its health check failed %u times in a row: %s", io->checks.failures, failure);
    bool shared = settings_of(io)->health.http != NULL;
    condemn_domain(io, what);
    for (struct domain *other; shared && (other = first_running(generation));)
        condemn_domain(other->world, what);
}

static void conclude(void *context, const char *failure)
{
    struct domain_io *io = context;
    struct checks *checks = &io->checks;
    const struct health *health = &settings_of(io)->health;
    checks->probe = NULL;
    checks->helper = NULL;
    if (io->domain->state == DOMAIN_RUNNING) {
        checks->failures = failure ? checks->failures + 1 : 0;
        loop_set(checks->timer, health->every);
        if (failure && checks->failures >= health->failures)
            give_up(io, failure);
    } else if (io->domain->state != DOMAIN_STARTING) {
        checks_end(io);
    } else if (failure) {
        retry(io, failure);
    } else if (checks->step < CHECK_HEALTH) {
        checks->step++;
        replace_string(&checks->last_failure, NULL);
        try_step(io);
    } else {
        keep_watch(io);
        domain_ready(io->domain);
    }
}

static void on_probed(void *io, const struct failure *failure)
{
    conclude(io, failure ? failure->text : NULL);
}

static void on_method_settled(struct order *order, const struct message *reply, bool was_read)
{
    (void)was_read;
    if (!reply)
        return;
    int code;
    AUTO_FREE char *failure = reply->error.bytes ? message_error(reply, &code) : NULL;
    conclude((char *)order - offsetof(struct domain_io, checks.order), failure);
}

static void ask_method(struct domain_io *io, const char *method)
{
    AUTO_JSON json_t *call = json_pack("{so}", "method", json_text(method));
    AUTO_FREE char *params = json_line(call);
    io->checks.order.settled = on_method_settled;
    order_send(io, &io->checks.order, slice_of(params));
}

static void run_command(struct domain_io *io, const struct strings *command)
{
    const struct generation *generation = io->domain->generation;
    AUTO_FREE char *error = NULL;
    AUTO_SITE struct site site;
    if (site_open(&site, app_of(io), &generation->release, generation->place, &error)) {
        AUTO_LAUNCH struct launch launch;
        plan_launch(&site, &launch);
        plan_command(&site, command, &launch);
        set_variable(&launch, "MOLT_DOMAIN", "%ju", (uintmax_t)io->domain->id);
        set_variable(&launch, "MOLT_GENERATION", "%u", generation->number);
        set_variable(&launch, "MOLT_INSTANCE", "%u", io->domain->instance);
        set_variable(&launch, "MAINPID", "%d", tree_pid(io->tree));
        io->checks.helper = helper_run(&launch, NULL, NEVER, conclude, io, &error);
    }
    if (error)
        conclude(io, error);
}

static void check_health(struct domain_io *io)
{
    const struct settings *settings = settings_of(io);
    const struct health *health = &settings->health;
    const struct domain *domain = io->domain;
    bool anothers_turn = health->http && domain->state == DOMAIN_RUNNING &&
                         first_running(domain->generation) != domain;
    if (!has_health(settings) || anothers_turn) {
        conclude(io, NULL);
        return;
    }
    loop_set(io->checks.timer, health->timeout);
    if (health->http)
        io->checks.probe =
            probe_http(app_of(io)->ports, domain->generation->slot, settings, on_probed, io);
    else if (health->method)
        ask_method(io, health->method);
    else
        run_command(io, &health->command);
}

static void try_step(struct domain_io *io)
{
    const struct settings *settings = settings_of(io);
    struct checks *checks = &io->checks;
    millis to_live = checks->began_at + settings->ready_after - monotonic_now();
    if (checks->step == CHECK_NOTIFIED && settings->ready_notify && !io->notified)
        replace_string(&checks->last_failure, "it has not sent READY=1");
    else if (checks->step == CHECK_BOUND && io->handover && !handover_complete(io->handover))
        retry(io, NULL);
    else if (checks->step == CHECK_ACCEPTING && settings->listen.count && !settings->module)
        checks->probe = probe_accepting(app_of(io)->ports, io->domain->generation->slot, settings,
                                        on_probed, io);
    else if (checks->step == CHECK_ALIVE && to_live > 0)
        loop_set(checks->timer, to_live);
    else if (checks->step == CHECK_HEALTH)
        check_health(io);
    else
        conclude(io, NULL);
}

ON_EVENT(on_timer, context)
{
    struct domain_io *io = context;
    struct checks *checks = &io->checks;
    if (io->domain->state >= DOMAIN_DRAINING) {
        checks_end(io);
    } else if (checks->probe || checks->helper || checks->order.io) {
        cancel_attempt(checks);
        AUTO_FREE char *failure =
            format("no answer within %s", duration_label(settings_of(io)->health.timeout).text);
        conclude(io, failure);
    } else {
        try_step(io);
    }
}

void checks_begin(struct domain_io *io)
{
    const struct settings *settings = settings_of(io);
    struct checks *checks = &io->checks;
    checks->timer = loop_timer(on_timer, io);
    checks->began_at = takes_steps(io) ? monotonic_now() : io->domain->launched_at;
    checks->step = CHECK_NOTIFIED;
    if (io->domain->state == DOMAIN_RUNNING)
        keep_watch(io);
    else if (takes_steps(io))
        try_step(io);
    else /* A command is launched from within the core, which must not be called back. */
        loop_set(checks->timer, settings->listen.count ? 0 : settings->ready_after);
}

ON_EVENT(on_notification, context)
{
    struct domain_io *io = context;
    struct notify_report notice = notify_read(io->notify_fd, io->uid);
    if (notice.alive && io->checks.watchdog)
        loop_set(io->checks.watchdog, settings_of(io)->watchdog);
    if (notice.ready && !io->notified) {
        io->notified = true;
        mark_changed(app_of(io));
        if (io->checks.timer && io->checks.step == CHECK_NOTIFIED && settings_of(io)->ready_notify)
            loop_set(io->checks.timer, 0);
    }
    if (notice.gave_up)
        condemn_domain(io, "it set off its watchdog");
}

void watch_notify_socket(struct domain_io *io)
{
    io->notify_watch = loop_watch(io->notify_fd, EV_READ, on_notification, io);
}

char *checks_explain(const struct domain_io *io)
{
    const struct checks *checks = &io->checks;
    if (checks->step == CHECK_NONE)
        return copy_string("its start has not returned");
    if (checks->step == CHECK_HEALTH)
        return format("health: %s", checks->last_failure ? checks->last_failure : "no answer");
    if (checks->step == CHECK_ACCEPTING && !checks->last_failure)
        return copy_string("it has not accepted a connection");
    return copy_string(checks->last_failure);
}

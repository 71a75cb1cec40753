#include "supervisor/calls/calls.h"

#include <poll.h>

#include "supervisor/calls/handles.h"
#include "supervisor/calls/orders.h"

enum {
    /* Unanswered calls, in all. */
    MOST_CALLS = 100000,
    MOST_CALL_BYTES = 512 << 20,
    /* Of calls that the host has not read. Those that timed out still count. */
    MOST_UNREAD_BYTES = 64 << 20,
};

struct pending_call {
    struct call call; /* its `app` is NULL for the host, and the core does not know it then */
    TAILQ_ENTRY(pending_call) link;
    struct order order;
    struct call_plan plan; /* its `caller` is NULL once that asks no more */
    struct event *timer;
    millis deadline;
};

static TAILQ_HEAD(, pending_call) pending_calls = TAILQ_HEAD_INITIALIZER(pending_calls);
static size_t call_count, call_bytes;
static struct client *host;
static struct orders host_orders = {.outstanding = TAILQ_HEAD_INITIALIZER(host_orders.outstanding)};

static void free_call(struct pending_call *pending)
{
    TAILQ_REMOVE(&pending_calls, pending, link);
    if (pending->plan.caller) {
        pending->plan.caller->calls--;
        pending->plan.caller->host_calls -= !pending->call.app;
    }
    call_count--;
    call_bytes -= pending->plan.params.length;
    loop_forget(&pending->timer);
    buffer_free(&pending->plan.params);
    free(pending);
}

static void on_domain_settled(void *context, const struct message *reply, bool was_read)
{
    struct pending_call *pending = context;
    struct call *call = &pending->call;
    if (!was_read) {
        call_unread(call);
        return;
    }
    AUTO_FREE char *why = NULL;
    if (!reply)
        request_fail(pending->plan.request, RPC_OUTCOME_UNKNOWN,
                     "outcome unknown: domain %ju ended before it answered; see `molt history %s`",
                     (uintmax_t)call->domain->id, call->app->settings->name);
    else if (!handles_answer(call->domain, pending->plan.caller, reply->result, &why))
        request_fail(pending->plan.request, RPC_LIMIT, "%s", why);
    else
        request_relay(pending->plan.request, reply);
    call_finished(call);
    free_call(pending);
}

static void on_host_settled(void *context, const struct message *reply, bool was_read)
{
    (void)was_read;
    struct pending_call *pending = context;
    if (reply) {
        handles_pass(host, pending->plan.caller, reply->result);
        request_relay(pending->plan.request, reply);
    } else {
        request_fail(pending->plan.request, RPC_OUTCOME_UNKNOWN,
                     "outcome unknown: the host left before it answered");
    }
    free_call(pending);
}

ON_EVENT(on_timeout, context)
{
    struct pending_call *pending = context;
    const struct app *app = pending->call.app;
    if (!app || pending->call.domain) {
        request_fail(pending->plan.request, RPC_TIMED_OUT,
                     "timed out after %s; the call was delivered, and may have run",
                     duration_label(pending->plan.timeout).text);
    } else {
        const char *last_error = app->backoff.last_error;
        request_fail(
            pending->plan.request, RPC_TIMED_OUT,
            "timed out after %s waiting for the app to run; the call was not delivered%s%s",
            duration_label(pending->plan.timeout).text, last_error ? ". Its last error: " : "",
            last_error ? last_error : "");
    }
    if (app) {
        order_abandon(&pending->order);
        call_withdraw(&pending->call);
    }
    order_cancel(&pending->order);
    free_call(pending);
}

static struct pending_call *new_call(const struct call_plan *plan, millis deadline)
{
    struct pending_call *pending = NEW(struct pending_call);
    *pending = (struct pending_call){
        .call = {.app = plan->app, .only_domain = plan->only_domain},
        .order = {.settled = plan->app ? on_domain_settled : on_host_settled, .context = pending},
        .plan = *plan,
        .timer = loop_timer(on_timeout, pending),
        .deadline = deadline};
    loop_set(pending->timer, deadline - monotonic_now());
    TAILQ_INSERT_TAIL(&pending_calls, pending, link);
    if (plan->caller) {
        plan->caller->calls++;
        plan->caller->host_calls += !plan->app;
    }
    call_count++;
    call_bytes += plan->params.length;
    return pending;
}

static void deliver(struct pending_call *pending, struct orders *orders, struct client *callee)
{
    struct slice params = {pending->plan.params.bytes, pending->plan.params.length};
    handles_pass(pending->plan.caller, callee, params);
    order_send(orders, &pending->order, "call", params);
}

bool world_deliver(struct call *call)
{
    struct domain_world *callee = call->domain->world;
    if (callee->orders)
        deliver((struct pending_call *)call, callee->orders, callee->requests);
    return callee->orders != NULL;
}

void world_refuse(struct call *call, const char *why)
{
    struct pending_call *pending = (struct pending_call *)call;
    request_fail(pending->plan.request, RPC_NOT_RUNNING, "%s", why);
    free_call(pending);
}

/* False once it has answered the request. */
static bool has_room(const struct call_plan *plan)
{
    if (call_count >= MOST_CALLS || call_bytes > MOST_CALL_BYTES)
        request_fail(plan->request, RPC_LIMIT, "too many calls are waiting: the limit is %d, or %s",
                     MOST_CALLS, size_label(MOST_CALL_BYTES).text);
    else if (!plan->app && peer_queued(host->peer) - peer_sent(host->peer) > MOST_UNREAD_BYTES)
        request_fail(plan->request, RPC_LIMIT,
                     "the host is more than %s behind in reading its calls",
                     size_label(MOST_UNREAD_BYTES).text);
    else
        return true;
    return false;
}

void begin_call(struct call_plan plan)
{
    if (!has_room(&plan)) {
        buffer_free(&plan.params);
        return;
    }
    struct pending_call *pending = new_call(&plan, monotonic_now() + plan.timeout);
    if (!plan.app) {
        deliver(pending, &host_orders, host);
        return;
    }
    struct domain *waiting = plan.only_domain ? NULL : cycle_closed_by(plan.caller, plan.app);
    if (waiting) {
        call_place(&pending->call, waiting);
        world_deliver(&pending->call);
    } else {
        app_call(plan.app, &pending->call);
    }
}

struct client *caller_of(const struct call *call)
{
    return ((const struct pending_call *)call)->plan.caller;
}

/* A client that has only shut its sending side still waits for its answers. */
void calls_forget(struct client *client)
{
    if (!client->calls)
        return;
    bool left = client->domain || poll(&(struct pollfd){.fd = peer_fd(client->peer)}, 1, 0) > 0;
    EACH (pending, &pending_calls) {
        if (pending->plan.caller != client)
            continue;
        pending->plan.caller = NULL;
        if (left && pending->call.app)
            order_abandon(&pending->order);
    }
}

struct client *host_client(void)
{
    return host;
}

void set_host(struct client *client)
{
    orders_end(&host_orders, 0);
    host = client;
    host_orders.peer = client ? client->peer : NULL;
    supervisor_changed = true;
}

void host_answered(const struct message *reply)
{
    orders_settle(&host_orders, reply);
}

bool host_calls_pending(void)
{
    return !TAILQ_EMPTY(&host_orders.outstanding);
}

void calls_save(struct buffer *out)
{
    open_array(out, "calls");
    EACH (pending, &pending_calls) {
        const struct call *call = &pending->call;
        open_object(out, NULL);
        add_text_member(out, "app", call->app->settings->name);
        request_save(out, "request", pending->plan.request);
        add_text_member(out, "params", pending->plan.params.bytes);
        add_number_member(out, "timeout", pending->plan.timeout);
        add_number_member(out, "deadline", pending->deadline);
        add_number_member(out, "only_domain", (int64_t)call->only_domain);
        add_number_member(out, "domain", call->domain ? (int64_t)call->domain->id : 0);
        add_number_member(out, "order", (int64_t)pending->order.id);
        add_number_member(out, "end", (int64_t)pending->order.end);
        close_object(out);
    }
    close_array(out);
}

static void resume_call(const json_t *saved, struct app *app)
{
    const json_t *request = json_object_get(saved, "request");
    struct call_plan plan = {.request = request_resume(request),
                             .app = app,
                             .only_domain = (uint64_t)integer_member(saved, "only_domain"),
                             .timeout = integer_member(saved, "timeout")};
    buffer_add_string(&plan.params, string_member(saved, "params"));
    EACH (client, &clients)
        if (peer_fd(client->peer) == integer_member(request, "fd"))
            plan.caller = client;
    struct pending_call *pending = new_call(&plan, integer_member(saved, "deadline"));
    struct domain *domain = find_domain(app, (uint64_t)integer_member(saved, "domain"));
    if (!domain) {
        app_call(app, &pending->call);
        return;
    }
    pending->order.id = (uint64_t)integer_member(saved, "order");
    pending->order.end = (uint64_t)integer_member(saved, "end");
    call_place(&pending->call, domain);
    order_adopt(domain->world->orders, &pending->order);
}

void calls_resume(const json_t *saved)
{
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_t *call = json_array_get(saved, i);
        struct app *app = find_app(string_member(call, "app"));
        if (app)
            resume_call(call, app);
    }
}

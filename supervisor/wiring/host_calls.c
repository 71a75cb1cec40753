/* Calls to the app "host", which is a client of the control socket. */
#include "supervisor/wiring/hosting.h"

enum {
    /* Of calls that the host has not read. Those that timed out still count. */
    MOST_UNREAD_BYTES = 64 << 20
};

struct host_call {
    TAILQ_ENTRY(host_call) link;
    uint64_t id;
    struct request *request;
    struct client *caller; /* NULL once it asks no more */
    struct event *timer;
    millis timeout;
};

static struct client *host;
static TAILQ_HEAD(, host_call) calls = TAILQ_HEAD_INITIALIZER(calls);

struct client *host_client(void)
{
    return host;
}

bool host_calls_pending(void)
{
    return !TAILQ_EMPTY(&calls);
}

static void free_call(struct host_call *call)
{
    TAILQ_REMOVE(&calls, call, link);
    if (call->caller)
        call->caller->host_calls--;
    loop_forget(&call->timer);
    free(call);
}

void host_calls_forget(const struct client *caller)
{
    if (!caller->host_calls)
        return;
    EACH (call, &calls)
        if (call->caller == caller)
            call->caller = NULL;
}

void set_host(struct client *client)
{
    host = client;
    supervisor.unsaved = true;
    EACH_SAFELY (call, &calls) {
        request_fail(call->request, RPC_OUTCOME_UNKNOWN,
                     "outcome unknown: the host left before it answered");
        free_call(call);
    }
}

void method_serve(struct ask *ask)
{
    const char *refusal = ask->client->domain           ? "a domain cannot be the host"
                          : host && host != ask->client ? "another client is the host"
                          : find_app(HOST_APP)          ? "an app is called \"" HOST_APP "\""
                                                        : NULL;
    if (refusal) {
        request_fail(ask->request, RPC_FAILED, "%s", refusal);
        return;
    }
    if (!host)
        set_host(ask->client);
    request_answer(ask->request, slice_of(NULL));
}

ON_EVENT(on_timeout, context)
{
    struct host_call *call = context;
    request_fail(call->request, RPC_TIMED_OUT,
                 "timed out after %s; the call was delivered, and may have run",
                 duration_label(call->timeout).text);
    free_call(call);
}

void call_host(const struct ask *ask, struct slice params, millis timeout)
{
    if (peer_queued(host->peer) - peer_sent(host->peer) > MOST_UNREAD_BYTES) {
        request_fail(ask->request, RPC_LIMIT,
                     "the host is more than %s behind in reading its calls",
                     size_label(MOST_UNREAD_BYTES).text);
        return;
    }
    struct host_call *call = NEW(struct host_call);
    *call = (struct host_call){
        .id = next_order_id(), .request = ask->request, .caller = ask->client, .timeout = timeout};
    call->caller->host_calls++;
    handles_pass(call->caller, host, params);
    call->timer = loop_timer(on_timeout, call);
    loop_set(call->timer, timeout);
    TAILQ_INSERT_TAIL(&calls, call, link);
    add_request(peer_output(host->peer), call->id, "call", params);
}

void host_answered(const struct message *reply)
{
    int64_t id;
    if (!value_integer(reply->id, &id))
        return;
    EACH (call, &calls) {
        if (call->id == (uint64_t)id) {
            handles_pass(host, call->caller, reply->result);
            request_relay(call->request, reply);
            free_call(call);
            return;
        }
    }
}

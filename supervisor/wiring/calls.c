/* A call on its way from a client to a domain, and back. */
#include "supervisor/wiring/hosting.h"

#define DEFAULT_TIMEOUT (30 * SECOND)

enum {
    /* Unanswered calls, in all. */
    MOST_CALLS = 100000,
    MOST_CALL_BYTES = 512 << 20,
    /* What the supervisor's own envelope may add to a call. */
    ENVELOPE_SIZE = 256,
};

struct proxy {
    struct call call;
    TAILQ_ENTRY(proxy) link;
    struct order order;
    struct request *request;
    struct buffer params; /* as the domain gets them */
    struct event *timer;
    millis timeout, deadline;
};

static TAILQ_HEAD(, proxy) proxies = TAILQ_HEAD_INITIALIZER(proxies);
static size_t proxy_count, proxy_bytes;

static void free_proxy(struct proxy *proxy)
{
    TAILQ_REMOVE(&proxies, proxy, link);
    proxy_count--;
    proxy_bytes -= proxy->params.length;
    loop_forget(&proxy->timer);
    buffer_free(&proxy->params);
    free(proxy);
}

static void on_settled(struct order *order, const struct message *reply, bool was_read)
{
    struct proxy *proxy = (struct proxy *)((char *)order - offsetof(struct proxy, order));
    if (!was_read) {
        call_unread(&proxy->call);
        return;
    }
    if (!reply) {
        request_fail(proxy->request, RPC_OUTCOME_UNKNOWN,
                     "outcome unknown: domain %ju ended before it answered",
                     (uintmax_t)proxy->call.domain->id);
    } else {
        request_relay(proxy->request, reply);
    }
    call_finished(&proxy->call);
    free_proxy(proxy);
}

ON_EVENT(on_timeout, context)
{
    struct proxy *proxy = context;
    const char *last_error = proxy->call.app->last_error;
    if (proxy->call.domain)
        request_fail(proxy->request, RPC_TIMED_OUT,
                     "timed out after %s; the call was delivered, and may have run",
                     duration_label(proxy->timeout).text);
    else
        request_fail(
            proxy->request, RPC_TIMED_OUT,
            "timed out after %s waiting for the app to run; the call was not delivered%s%s",
            duration_label(proxy->timeout).text, last_error ? ". Its last error: " : "",
            last_error ? last_error : "");
    order_cancel(&proxy->order);
    call_withdraw(&proxy->call);
    free_proxy(proxy);
}

static struct proxy *new_proxy(struct request *request, struct buffer params, millis timeout,
                               millis left)
{
    struct proxy *proxy = NEW(struct proxy);
    proxy->request = request;
    proxy->params = params;
    proxy->order.settled = on_settled;
    proxy->timeout = timeout;
    proxy->deadline = loop_now() + left;
    proxy->timer = loop_timer(on_timeout, proxy);
    loop_set(proxy->timer, left);
    TAILQ_INSERT_TAIL(&proxies, proxy, link);
    proxy_count++;
    proxy_bytes += params.length;
    return proxy;
}

void world_deliver(struct call *call)
{
    struct proxy *proxy = (struct proxy *)call;
    struct domain_io *io = call->domain->world;
    if (io->orders) {
        order_send(io, &proxy->order, (struct slice){proxy->params.bytes, proxy->params.length});
        return;
    }
    call_withdraw(call);
    world_refuse(call, "that domain serves no methods");
}

void world_refuse(struct call *call, const char *why)
{
    struct proxy *proxy = (struct proxy *)call;
    request_fail(proxy->request, RPC_NOT_RUNNING, "%s", why);
    free_proxy(proxy);
}

static struct buffer params_for_domain(const struct client *client, struct slice method,
                                       struct slice params)
{
    struct buffer out = {0};
    buffer_add_string(&out, "{\"method\":");
    add_value(&out, method);
    if (client->domain)
        add_text_member(&out, "from", app_of(client->domain)->name);
    else if (client == host_client())
        add_text_member(&out, "from", HOST_APP);
    if (params.bytes) {
        buffer_add_string(&out, ",\"params\":");
        add_value(&out, params);
    }
    buffer_add_string(&out, "}");
    return out;
}

static bool read_positive(struct slice value, int64_t *number)
{
    return !value.bytes || value.bytes[0] == 'n' ||
           (value_integer(value, number) && *number > 0 && *number < INT64_MAX / 2);
}

void method_call(struct ask *ask)
{
    static const char *const names[] = {"method", "params", "domain", "timeout"};
    enum {
        METHOD,
        PARAMS,
        DOMAIN,
        TIMEOUT
    };
    struct slice values[COUNT(names)];
    value_members(ask->params, names, values, COUNT(names));
    int64_t domain = 0, timeout = DEFAULT_TIMEOUT;
    if (!values[METHOD].bytes || values[METHOD].bytes[0] != '"') {
        request_fail(ask->request, RPC_INVALID_PARAMS, "\"method\" must be a string");
    } else if (!read_positive(values[DOMAIN], &domain) ||
               !read_positive(values[TIMEOUT], &timeout)) {
        request_fail(ask->request, RPC_INVALID_PARAMS,
                     "\"domain\" and \"timeout\" must be positive whole numbers");
    } else if (ask->io && !ask->io->app->settings->module) {
        request_fail(ask->request, RPC_FAILED, "%s is a command, and serves no methods",
                     ask->io->name);
    } else if (ask->params.length + ENVELOPE_SIZE > MESSAGE_LIMIT) {
        request_fail(ask->request, RPC_LIMIT, "the call is too large: the limit is %s",
                     size_label(MESSAGE_LIMIT).text);
    } else if (proxy_count >= MOST_CALLS || proxy_bytes > MOST_CALL_BYTES) {
        request_fail(ask->request, RPC_LIMIT, "too many calls are waiting: the limit is %d, or %s",
                     MOST_CALLS, size_label(MOST_CALL_BYTES).text);
    } else if (!ask->io) {
        AUTO_BUFFER struct buffer params =
            params_for_domain(ask->client, values[METHOD], values[PARAMS]);
        call_host(ask->request, (struct slice){params.bytes, params.length}, timeout);
    } else {
        struct buffer params = params_for_domain(ask->client, values[METHOD], values[PARAMS]);
        struct proxy *proxy = new_proxy(ask->request, params, timeout, timeout);
        proxy->call.only_domain = (uint64_t)domain;
        app_call(ask->io->app, &proxy->call);
    }
}

json_t *calls_save(void)
{
    json_t *saved = json_array();
    EACH (proxy, &proxies) {
        const struct call *call = &proxy->call;
        json_array_append_new(
            saved, json_pack("{sssosssIsIsIsIsIsI}", "app", call->app->settings->name, "request",
                             request_save(proxy->request), "params", proxy->params.bytes, "timeout",
                             (json_int_t)proxy->timeout, "deadline", (json_int_t)proxy->deadline,
                             "only_domain", (json_int_t)call->only_domain, "domain",
                             (json_int_t)(call->domain ? call->domain->id : 0), "order",
                             (json_int_t)proxy->order.id, "end", (json_int_t)proxy->order.end));
    }
    return saved;
}

static void resume_call(const json_t *saved, struct app *app)
{
    struct buffer params = {0};
    buffer_add_string(&params, string_member(saved, "params"));
    struct proxy *proxy =
        new_proxy(request_resume(json_object_get(saved, "request")), params,
                  integer_member(saved, "timeout"), integer_member(saved, "deadline") - loop_now());
    proxy->call.only_domain = (uint64_t)integer_member(saved, "only_domain");
    struct domain *domain = find_domain(app, (uint64_t)integer_member(saved, "domain"));
    if (!domain) {
        app_call(app, &proxy->call);
        return;
    }
    proxy->order.id = (uint64_t)integer_member(saved, "order");
    proxy->order.end = (uint64_t)integer_member(saved, "end");
    call_place(&proxy->call, domain);
    order_adopt(domain->world, &proxy->order);
}

void calls_resume(const json_t *saved)
{
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_t *call = json_array_get(saved, i);
        const struct app_io *io = find_app(string_member(call, "app"));
        if (io)
            resume_call(call, io->app);
    }
}

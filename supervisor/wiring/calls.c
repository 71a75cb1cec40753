/* A call on its way from a client to a domain, and back. */
#include <poll.h>

#include "supervisor/wiring/hosting.h"

#define DEFAULT_TIMEOUT (30 * SECOND)

enum {
    /* Unanswered calls, in all. */
    MOST_CALLS = 100000,
    MOST_CALL_BYTES = 512 << 20,
    /* What the supervisor's own envelope may add to a call. */
    ENVELOPE_SIZE = 256,
};

/* Of a call's parameters. */
enum member {
    APP,
    METHOD,
    PARAMS,
    DOMAIN,
    TIMEOUT,
    HANDLE,
    MEMBERS,
};

static const char *const member_names[MEMBERS] = {"app",    "method",  "params",
                                                  "domain", "timeout", "handle"};

struct proxy {
    struct call call;
    TAILQ_ENTRY(proxy) link;
    struct order order;
    struct request *request;
    struct client *client; /* NULL once it asks no more */
    struct buffer params;  /* as the domain gets them */
    struct event *timer;
    millis timeout, deadline;
};

static TAILQ_HEAD(, proxy) proxies = TAILQ_HEAD_INITIALIZER(proxies);
static size_t proxy_count, proxy_bytes;

static void free_proxy(struct proxy *proxy)
{
    TAILQ_REMOVE(&proxies, proxy, link);
    if (proxy->client)
        proxy->client->calls--;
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
    AUTO_FREE char *why = NULL;
    if (!reply) {
        request_fail(proxy->request, RPC_OUTCOME_UNKNOWN,
                     "outcome unknown: domain %ju ended before it answered; see `molt history %s`",
                     (uintmax_t)proxy->call.domain->id, proxy->call.app->settings->name);
    } else if (!handles_answer(proxy->call.domain->world, proxy->client, reply->result, &why)) {
        request_fail(proxy->request, RPC_LIMIT, "%s", why);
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
    order_abandon(&proxy->order);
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
    proxy->deadline = monotonic_now() + left;
    proxy->timer = loop_timer(on_timeout, proxy);
    loop_set(proxy->timer, left);
    TAILQ_INSERT_TAIL(&proxies, proxy, link);
    proxy_count++;
    proxy_bytes += params.length;
    return proxy;
}

static void set_client(struct proxy *proxy, struct client *client)
{
    proxy->client = client;
    client->calls++;
}

struct client *caller_of(const struct call *call)
{
    return ((const struct proxy *)call)->client;
}

/* A client that has only shut its sending side still waits for its answers. */
void calls_forget(struct client *client)
{
    if (!client->calls)
        return;
    bool left = client->domain || poll(&(struct pollfd){.fd = peer_fd(client->peer)}, 1, 0) > 0;
    EACH (proxy, &proxies) {
        if (proxy->client != client)
            continue;
        proxy->client = NULL;
        if (left)
            order_abandon(&proxy->order);
    }
}

void world_deliver(struct call *call)
{
    struct proxy *proxy = (struct proxy *)call;
    struct domain_io *io = call->domain->world;
    if (io->orders) {
        struct slice params = {proxy->params.bytes, proxy->params.length};
        handles_pass(proxy->client, io->requests, params);
        order_send(io, &proxy->order, params);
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
                                       struct slice handle, struct slice params)
{
    struct buffer out = {0};
    open_object(&out, NULL);
    begin_member(&out, "method");
    add_value(&out, method);
    if (client->domain)
        add_text_member(&out, "from", app_of(client->domain)->name);
    else if (client == host_client())
        add_text_member(&out, "from", HOST_APP);
    if (handle.bytes) {
        begin_member(&out, "handle");
        add_value(&out, handle);
    }
    if (params.bytes) {
        begin_member(&out, "params");
        add_value(&out, params);
    }
    close_object(&out);
    return out;
}

static bool read_positive(struct slice value, int64_t *number)
{
    return !value.bytes || value.bytes[0] == 'n' ||
           (value_integer(value, number) && *number > 0 && *number < INT64_MAX / 2);
}

static bool refuse(const struct ask *ask, const char *why)
{
    request_fail(ask->request, RPC_INVALID_PARAMS, "%s", why);
    return false;
}

/* These three give false once they have answered the request. */

static bool read_members(const struct ask *ask, const struct slice *values, int64_t *domain,
                         int64_t *timeout)
{
    if (!values[METHOD].bytes || values[METHOD].bytes[0] != '"')
        return refuse(ask, "\"method\" must be a string");
    return (read_positive(values[DOMAIN], domain) && read_positive(values[TIMEOUT], timeout)) ||
           refuse(ask, "\"domain\" and \"timeout\" must be positive whole numbers");
}

/* A call to a handle is one to its home. */
static bool address(struct ask *ask, const struct slice *values, int64_t *domain)
{
    bool names_app = values[APP].bytes && values[APP].bytes[0] == '"';
    if (!values[HANDLE].bytes)
        return names_app || refuse(ask, "\"app\" must be a string");
    if (names_app || *domain)
        return refuse(ask, "\"handle\" goes without \"app\" and \"domain\"");
    const struct domain_io *home = handle_home(ask, values[HANDLE]);
    if (home) {
        ask->io = app_of(home);
        *domain = (int64_t)home->domain->id;
    }
    return home != NULL;
}

static bool admit(const struct ask *ask)
{
    if (ask->io && !ask->io->app->settings->methods)
        request_fail(ask->request, RPC_FAILED,
                     "%s is a command, and serves no methods without methods = true",
                     ask->io->name);
    else if (ask->params.length + ENVELOPE_SIZE > MESSAGE_LIMIT)
        request_fail(ask->request, RPC_LIMIT, "the call is too large: the limit is %s",
                     size_label(MESSAGE_LIMIT).text);
    else if (proxy_count >= MOST_CALLS || proxy_bytes > MOST_CALL_BYTES)
        request_fail(ask->request, RPC_LIMIT, "too many calls are waiting: the limit is %d, or %s",
                     MOST_CALLS, size_label(MOST_CALL_BYTES).text);
    else
        return true;
    return false;
}

void method_call(struct ask *ask)
{
    struct slice values[MEMBERS];
    value_members(ask->params, member_names, values, MEMBERS);
    int64_t domain = 0, timeout = DEFAULT_TIMEOUT;
    if (!read_members(ask, values, &domain, &timeout) || !address(ask, values, &domain) ||
        !admit(ask))
        return;
    struct buffer params =
        params_for_domain(ask->client, values[METHOD], values[HANDLE], values[PARAMS]);
    if (!ask->io) {
        call_host(ask, (struct slice){params.bytes, params.length}, timeout);
        buffer_free(&params);
        return;
    }
    struct proxy *proxy = new_proxy(ask->request, params, timeout, timeout);
    set_client(proxy, ask->client);
    proxy->call.only_domain = (uint64_t)domain;
    struct domain *waiting = domain ? NULL : circle_closed_by(ask->client, ask->io->app);
    if (waiting) {
        call_place(&proxy->call, waiting);
        world_deliver(&proxy->call);
    } else {
        app_call(ask->io->app, &proxy->call);
    }
}

json_t *calls_save(void)
{
    AUTO_BUFFER struct buffer out = {0};
    open_array(&out, NULL);
    EACH (proxy, &proxies) {
        const struct call *call = &proxy->call;
        open_object(&out, NULL);
        add_text_member(&out, "app", call->app->settings->name);
        request_save(&out, "request", proxy->request);
        add_text_member(&out, "params", proxy->params.bytes);
        add_number_member(&out, "timeout", proxy->timeout);
        add_number_member(&out, "deadline", proxy->deadline);
        add_number_member(&out, "only_domain", (int64_t)call->only_domain);
        add_number_member(&out, "domain", call->domain ? (int64_t)call->domain->id : 0);
        add_number_member(&out, "order", (int64_t)proxy->order.id);
        add_number_member(&out, "end", (int64_t)proxy->order.end);
        close_object(&out);
    }
    close_array(&out);
    return json_loads(out.bytes, 0, NULL);
}

static void resume_call(const json_t *saved, struct app *app)
{
    struct buffer params = {0};
    buffer_add_string(&params, string_member(saved, "params"));
    struct proxy *proxy = new_proxy(request_resume(json_object_get(saved, "request")), params,
                                    integer_member(saved, "timeout"),
                                    integer_member(saved, "deadline") - monotonic_now());
    json_int_t fd = integer_member(json_object_get(saved, "request"), "fd");
    for (struct client *client = NULL; (client = next_client(client));)
        if (peer_fd(client->peer) == fd)
            set_client(proxy, client);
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

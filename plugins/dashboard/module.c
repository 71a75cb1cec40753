/* The dashboard's life as a module: its sockets, its loop and its methods. */
#include <event2/listener.h>
#include <event2/thread.h>
#include <netdb.h>

#include "plugins/dashboard/dashboard.h"

enum {
    HEADERS_LIMIT = 32 * 1024,
    BODY_LIMIT = 1024,
    CLIENT_TIMEOUT_SECONDS = 30,
    DRAIN_SECONDS = 2,
    USUAL_SAMPLE_SECONDS = 10,
    LONGEST_SAMPLE_SECONDS = 3600,
};

molt_domain *dashboard;

static struct event_base *base;
static struct evhttp *server;
static struct event *sampler;
static bool draining;

static void sample(struct http_task *task)
{
    (void)task;
    AUTO_JSON json_t *status = NULL;
    usage_status(true, &status);
}

static void on_sample_due(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    task_start(base, (struct http_task){.run = sample});
}

static bool start_sampling(void)
{
    AUTO_JSON json_t *chosen = setting("sample_seconds");
    json_int_t seconds = chosen ? json_integer_value(chosen) : USUAL_SAMPLE_SECONDS;
    if (seconds < 1 || seconds > LONGEST_SAMPLE_SECONDS) {
        molt_log(dashboard, "data.sample_seconds must be from 1 to %d", LONGEST_SAMPLE_SECONDS);
        return false;
    }
    sample(NULL);
    return event_add(sampler, &(struct timeval){.tv_sec = seconds}) == 0;
}

static bool subscribe(void)
{
    AUTO_FREE char *why = NULL;
    int code = molt_control(dashboard, "events", NULL, &why);
    if (code)
        molt_log(dashboard, "%s",
                 code == MOLT_DENIED
                     ? "the dashboard needs control = \"full\", or \"read\" for one without buttons"
                     : why);
    return code == 0;
}

static void resume_accepting(evutil_socket_t fd, short what, void *listener)
{
    (void)fd, (void)what;
    if (!draining)
        evconnlistener_enable(listener);
}

/* Out of descriptors, the socket stays readable, and the loop would spin. */
static void on_accept_failed(struct evconnlistener *listener, void *context)
{
    (void)context;
    evconnlistener_disable(listener);
    event_base_once(base, -1, EV_TIMEOUT, resume_accepting, listener,
                    &(struct timeval){.tv_sec = 1});
}

static bool start_accepting(void)
{
    size_t count = 0;
    for (int fd; (fd = molt_listener(dashboard, count)) >= 0; count++) {
        struct evhttp_bound_socket *bound = NULL;
        if (evutil_make_socket_nonblocking(fd) != 0 ||
            !(bound = evhttp_accept_socket_with_handle(server, fd))) {
            molt_log(dashboard, "cannot serve address %zu of listen", count + 1);
            return false;
        }
        evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), on_accept_failed);
    }
    if (!count)
        molt_log(dashboard, "the dashboard needs an address, as in listen = [\"9180\"]");
    return count > 0;
}

static int load(molt_domain *domain)
{
    dashboard = domain;
    events_init();
    if (evthread_use_pthreads() != 0 || !(base = event_base_new()) ||
        !(server = evhttp_new(base)) ||
        !(sampler = event_new(base, -1, EV_PERSIST, on_sample_due, NULL)))
        return 1;
    evhttp_set_gencb(server, route, base);
    evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_timeout(server, CLIENT_TIMEOUT_SECONDS);
    evhttp_set_max_headers_size(server, HEADERS_LIMIT);
    evhttp_set_max_body_size(server, BODY_LIMIT);
    return 0;
}

static int start(molt_domain *domain)
{
    if (!start_accepting() || !subscribe() || !guard_load() || !token_load() || !start_sampling())
        return 1;
    molt_log(domain, "`molt call %s url` prints the address to open", molt_name(domain));
    return 0;
}

static void stop_accepting(struct evhttp_bound_socket *bound, void *context)
{
    (void)context;
    evconnlistener_disable(evhttp_bound_socket_get_listener(bound));
}

static void start_draining(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    draining = true;
    event_del(sampler);
    evhttp_foreach_bound_socket(server, stop_accepting, NULL);
    event_base_loopexit(base, &(struct timeval){.tv_sec = DRAIN_SECONDS});
}

/* A connection has a task, or an event in the loop beside the timer that ends draining. */
static bool is_drained(void)
{
    return draining &&
           (event_base_got_exit(base) ||
            (!tasks_pending && event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED) <= 1));
}

/* Frees nothing: a task may outlast draining, as one that stops the dashboard does. */
static int run(molt_domain *domain)
{
    (void)domain;
    int result = 0;
    while (result == 0 && !is_drained())
        result = event_base_loop(base, EVLOOP_ONCE);
    return result < 0;
}

static void stop(molt_domain *domain, const char *reason)
{
    (void)domain, (void)reason;
    event_base_once(base, -1, EV_TIMEOUT, start_draining, NULL, NULL);
}

static void on_event(molt_domain *domain, molt_event event, const char *detail)
{
    (void)domain;
    if (event == MOLT_NOTIFICATION)
        events_add(detail);
}

static void reply_with(molt_call *call, const char *text)
{
    AUTO_BUFFER struct buffer json = {0};
    add_text_member(&json, NULL, text);
    molt_reply(call, json.bytes);
}

static void method_token(molt_call *call)
{
    reply_with(call, token);
}

static void method_url(molt_call *call)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(molt_listener(dashboard, 0), (struct sockaddr *)&address, &length) != 0 ||
        address.ss_family == AF_UNIX ||
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        molt_fail(call, "the first address of listen is not a TCP port; `token` gives the token");
        return;
    }
    bool anywhere = same_string(host, "0.0.0.0") || same_string(host, "::");
    bool bracketed = address.ss_family == AF_INET6 && !anywhere;
    AUTO_FREE char *password = evhttp_uriencode(token, -1, false);
    AUTO_FREE char *url = format("http://molt:%s@%s%s%s:%s/", password, bracketed ? "[" : "",
                                 anywhere ? "localhost" : host, bracketed ? "]" : "", port);
    reply_with(call, url);
}

MOLT_MODULE(.version = MOLT_VERSION, .load = load, .start = start, .run = run, .stop = stop,
            .methods = MOLT_METHODS({"url", method_url}, {"token", method_token}),
            .event = on_event);

/* An HTTP server as a module, which loses no request in a swap, on kept-alive connections either.
 *
 *     { name = "web"; module = "http.so"; listen = ["127.0.0.1:8080"]; }
 *
 * A server cannot safely close a kept-alive connection: a request may be on its way. So once it
 * is to stop, this one says "Connection: close" in each answer, and the client connects again,
 * to the new version. */
#include <molt/module.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#ifndef HTTP_VERSION
#define HTTP_VERSION "1.0"
#endif

enum {
    MOST_LISTENERS = 64,
    REQUEST_LIMIT = 64 * 1024,
    CLIENT_TIMEOUT_SECONDS = 60,
    /* A client that has not asked by then is unlikely to ask at that very moment. */
    LAST_CALL_SECONDS = 2,
};

static struct event_base *base;
static struct evhttp *server;
static struct evconnlistener *listeners[MOST_LISTENERS];
static size_t listener_count;
static int stop_request = -1;
static bool draining;

static void answer(struct evhttp_request *request, void *context)
{
    (void)context;
    const char *generation = getenv("MOLT_GENERATION");
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "text/plain");
    if (draining)
        evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add_printf(evhttp_request_get_output_buffer(request),
                            "Hello from generation %s, version " HTTP_VERSION "\n",
                            generation ? generation : "0");
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void start_draining(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    draining = true;
    for (size_t i = 0; i < listener_count; i++)
        evconnlistener_disable(listeners[i]);
    event_base_loopexit(base, &(struct timeval){.tv_sec = LAST_CALL_SECONDS});
}

/* Each connection has an event in the loop, beside the timer of the last call. */
static bool is_drained(void)
{
    return draining && (event_base_got_exit(base) ||
                        event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED) <= 1);
}

static int load(molt_domain *domain)
{
    (void)domain;
    signal(SIGPIPE, SIG_IGN);
    stop_request = eventfd(0, EFD_CLOEXEC);
    if (stop_request < 0 || !(base = event_base_new()) || !(server = evhttp_new(base)))
        return 1;
    evhttp_set_gencb(server, answer, NULL);
    evhttp_set_timeout(server, CLIENT_TIMEOUT_SECONDS);
    evhttp_set_max_headers_size(server, REQUEST_LIMIT);
    evhttp_set_max_body_size(server, REQUEST_LIMIT);
    return event_base_once(base, stop_request, EV_READ, start_draining, NULL, NULL);
}

static int start(molt_domain *domain)
{
    for (int fd; (fd = molt_listener(domain, listener_count)) >= 0; listener_count++) {
        struct evhttp_bound_socket *bound = NULL;
        if (listener_count == MOST_LISTENERS || evutil_make_socket_nonblocking(fd) != 0 ||
            !(bound = evhttp_accept_socket_with_handle(server, fd))) {
            molt_log(domain, "cannot serve address %zu of listen", listener_count + 1);
            return 1;
        }
        listeners[listener_count] = evhttp_bound_socket_get_listener(bound);
    }
    if (listener_count == 0)
        molt_log(domain, "this module needs an address, as in listen = [\"8080\"]");
    return listener_count == 0;
}

static int run(molt_domain *domain)
{
    (void)domain;
    int result = 0;
    while (result == 0 && !is_drained())
        result = event_base_loop(base, EVLOOP_ONCE);
    evhttp_free(server);
    event_base_free(base);
    return result < 0;
}

static void stop(molt_domain *domain, const char *reason)
{
    (void)domain, (void)reason;
    eventfd_write(stop_request, 1);
}

MOLT_MODULE(.version = HTTP_VERSION, .load = load, .start = start, .run = run, .stop = stop);

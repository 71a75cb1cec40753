/* Answering requests: at once, or after a task on a thread of its own. */
#include "plugins/dashboard/dashboard.h"

enum {
    MOST_PENDING = 64
};

unsigned tasks_pending;

static const char *const every_reply[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
    /* So that a swap of the dashboard has no idle connection to wait for. */
    {"Connection", "close"},
};

void reply(struct evhttp_request *request, int status, const char *type, const char *body,
           size_t length)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", type);
    for (size_t i = 0; i < COUNT(every_reply); i++)
        evhttp_add_header(headers, every_reply[i][0], every_reply[i][1]);
    if (length && evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body, length);
    evhttp_send_reply(request, status, NULL, NULL);
}

bool refuse(struct evhttp_request *request, int status, const char *why)
{
    if (status == HTTP_UNAUTHORIZED)
        evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate",
                          "Basic realm=\"molt\"");
    AUTO_FREE char *line = format("%s\n", why);
    reply(request, status, PLAIN_TEXT, line, strlen(line));
    return false;
}

static void task_free(struct http_task *task)
{
    if (task->done)
        event_free(task->done);
    buffer_free(&task->body);
    free(task->app);
    free(task);
}

static void *run_in_thread(void *context)
{
    struct http_task *task = context;
    task->run(task);
    event_active(task->done, 0, 0);
    return NULL;
}

/* libevent keeps a request whose client has left until it is answered. */
static void on_done(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct http_task *task = context;
    pthread_join(task->thread, NULL);
    if (task->request)
        reply(task->request, task->status, task->type, task->body.bytes, task->body.length);
    task_free(task);
    tasks_pending--;
}

void task_start(struct event_base *base, struct http_task wanted)
{
    struct http_task *task = NEW(struct http_task);
    *task = wanted;
    task->done = event_new(base, -1, 0, on_done, task);
    if (tasks_pending < MOST_PENDING && task->done &&
        pthread_create(&task->thread, NULL, run_in_thread, task) == 0) {
        tasks_pending++;
        return;
    }
    if (task->request)
        refuse(task->request, HTTP_SERVUNAVAIL, "too many requests are waiting for molt");
    task_free(task);
}

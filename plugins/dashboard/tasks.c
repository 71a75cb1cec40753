#include "plugins/dashboard/dashboard.h"

enum {
    MOST_PENDING = 64
};

static unsigned pending;

unsigned tasks_pending(void)
{
    return pending;
}

static void task_free(struct http_task *task)
{
    if (task->done)
        event_free(task->done);
    if (task->body)
        evbuffer_free(task->body);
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
    if (task->request) {
        evbuffer_add_buffer(evhttp_request_get_output_buffer(task->request), task->body);
        reply(task->request, task->status, task->type);
    }
    task_free(task);
    pending--;
}

void task_start(struct event_base *base, struct http_task wanted)
{
    struct http_task *task = NEW(struct http_task);
    *task = wanted;
    task->body = evbuffer_new();
    task->done = event_new(base, -1, 0, on_done, task);
    if (pending < MOST_PENDING && task->body && task->done &&
        pthread_create(&task->thread, NULL, run_in_thread, task) == 0) {
        pending++;
        return;
    }
    if (task->request)
        refuse(task->request, HTTP_SERVUNAVAIL, "too many requests are waiting for molt");
    task_free(task);
}

/* The dashboard: a module like any other, which reaches the supervisor only through
 * <molt/module.h>.
 *
 * One thread serves HTTP. The guard sees each request first; whatever then has to ask the
 * supervisor is a task on a thread of its own, as a reload may take minutes. */
#pragma once

#include <molt/module.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <pthread.h>

#include "base/json.h"
#include "base/units.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_CONFLICT = 409,
};

/* ---- module.c ---- */

extern molt_domain *dashboard;

/* ---- control.c ---- */

/* A value of the dashboard's domain data, or NULL. */
json_t *setting(const char *key);
/* Asks the supervisor, about `app` unless that is NULL. Gives 0 and the result, or an
 * enum molt_error and its message as a JSON string. */
int control(const char *method, const char *app, json_t **answer);
bool may_change_apps(void);
const char *text_of(const json_t *object, const char *name);

/* ---- token.c ---- */

/* Reads the token, after making one if there is none. Logs why if it cannot. */
bool token_load(void);
extern char token[];
/* Takes the same time wherever the first difference is. */
bool token_matches(const char *offered, size_t length);

/* ---- guard.c ---- */

bool guard_load(void);
/* False, with the request answered, unless it has the token and no other site made it. */
bool guard_admits(struct evhttp_request *request);

/* ---- page.c: the files of page/, which the build embeds. ---- */

struct page_file {
    const char *path; /* NULL ends the table */
    const char *type;
    const char *bytes;
    size_t length;
};

extern const struct page_file page_files[];

/* ---- routes.c ---- */

void route(struct evhttp_request *request, void *base);

/* ---- tasks.c ---- */

void reply(struct evhttp_request *request, int status, const char *type, const char *body,
           size_t length);
/* Returns false. */
bool refuse(struct evhttp_request *request, int status, const char *why);

struct http_task {
    /* Runs off the loop, and fills in `status`, `type` and `body`. */
    void (*run)(struct http_task *task);
    struct evhttp_request *request; /* NULL if nobody waits */
    const char *method;
    char *app;

    int status;
    const char *type;
    struct buffer body;

    pthread_t thread;
    struct event *done;
};

/* Takes over `wanted.app`. The request is answered when the task is done. */
void task_start(struct event_base *base, struct http_task wanted);
extern unsigned tasks_pending;

/* ---- usage.c: memory and CPU over time. Safe in any thread. ---- */

/* As control("status"), with `memory`, `cpu_ms` and `cpu_percent` added to each app. Unlike the
 * sum over its domains, `cpu_ms` keeps what ended ones had used. With `sampling`, this is also the
 * plots' next point. */
int usage_status(bool sampling, json_t **answer);
/* {"time": [ms], "memory": [bytes], "cpu": [percent]} of an app, or for NULL of all together. */
json_t *usage_samples(const char *app);

/* ---- events.c: events since the dashboard started. Safe in any thread. ---- */

void events_init(void);
void events_add(const char *notification);
/* Adds "events", the last few with the oldest first, and "counts": {app: {event: count}}. */
void events_describe(json_t *status);

/* ---- metrics.c ---- */

/* In Prometheus's text format, from what usage_status and events_describe gave. */
void add_metrics(struct buffer *out, const json_t *status);

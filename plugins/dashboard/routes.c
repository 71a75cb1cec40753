/* What is at which path. docs/dashboard.md has the list. */

#include "plugins/dashboard/dashboard.h"

static int http_status(int code)
{
    switch (code) {
    case 0:
        return HTTP_OK;
    case MOLT_NO_SUCH_APP:
        return HTTP_NOTFOUND;
    case MOLT_DENIED:
        return HTTP_FORBIDDEN;
    case MOLT_FAILED:
        return HTTP_CONFLICT;
    default:
        return HTTP_SERVUNAVAIL;
    }
}

/* With what `control` gave. */
static void set_reply(struct http_task *task, int code, const json_t *answer)
{
    task->status = http_status(code);
    task->type = code ? PLAIN_TEXT : "application/json";
    AUTO_FREE char *text =
        code ? format("%s\n", answer ? json_string_value(answer) : "failed")
             : json_dumps(answer, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(5));
    buffer_add_string(&task->body, text ? text : "");
}

static void relay(struct http_task *task)
{
    AUTO_JSON json_t *answer = NULL;
    int code = control(task->method, task->app, &answer);
    set_reply(task, code, answer);
}

static void change(struct http_task *task)
{
    relay(task);
    if (task->status == HTTP_OK || task->status == HTTP_CONFLICT)
        molt_log(dashboard, "%s %s: %s", task->method, task->app,
                 task->status == HTTP_OK ? "done" : "failed");
}

static void overview(struct http_task *task)
{
    AUTO_JSON json_t *status = NULL;
    int code = usage_status(false, &status);
    if (!code) {
        char host[256] = "";
        gethostname(host, sizeof host - 1);
        json_object_set_new(status, "now", json_integer(wall_clock()));
        json_object_set_new(status, "host", json_string(host));
        json_object_set_new(status, "self", json_string(molt_name(dashboard)));
        json_object_set_new(status, "may_change", json_boolean(may_change_apps()));
        events_describe(status);
    }
    set_reply(task, code, status);
}

static void samples(struct http_task *task)
{
    AUTO_JSON json_t *found = usage_samples(task->app);
    set_reply(task, 0, found);
}

static void metrics(struct http_task *task)
{
    AUTO_JSON json_t *status = NULL;
    int code = usage_status(false, &status);
    if (code) {
        set_reply(task, code, status);
        return;
    }
    events_describe(status);
    add_metrics(&task->body, status);
    task->status = HTTP_OK;
    task->type = "text/plain; version=0.0.4; charset=utf-8";
}

struct http_route {
    const char *name;
    void (*run)(struct http_task *task);
};

static const struct http_route whole_routes[] = {
    {"/metrics", metrics},
    {"/api/overview", overview},
    {"/api/usage", samples},
    {0},
};

/* Below /api/apps/NAME/. */
static const struct http_route app_routes[] = {
    {"usage", samples},   {"history", relay}, {"logs", relay},   {"reload", change},
    {"rollback", change}, {"stop", change},   {"start", change}, {0},
};

static bool find_route(const struct http_route *route, const char *name, struct http_task *task)
{
    while (route->name && !same_string(route->name, name))
        route++;
    task->run = route->run;
    task->method = route->name;
    return route->name != NULL;
}

static bool find_task(const char *path, struct http_task *task)
{
    const char *name = after_prefix(path, "/api/apps/");
    if (!name)
        return find_route(whole_routes, path, task);
    const char *end = strchr(name, '/');
    return end && find_route(app_routes, end + 1, task) &&
           (task->app = strndup(name, (size_t)(end - name)));
}

static bool has_right_method(struct evhttp_request *request, bool changing)
{
    if (changing == (evhttp_request_get_command(request) == EVHTTP_REQ_POST))
        return true;
    evhttp_add_header(evhttp_request_get_output_headers(request), "Allow",
                      changing ? "POST" : "GET, HEAD");
    return refuse(request, HTTP_BADMETHOD, changing ? "this takes POST" : "this takes GET");
}

static void serve_file(struct evhttp_request *request, const char *path)
{
    const struct page_file *file = page_files;
    while (file->path && !same_string(file->path, same_string(path, "/") ? "/index.html" : path))
        file++;
    if (!file->path)
        refuse(request, HTTP_NOTFOUND, "there is no such page");
    else if (has_right_method(request, false))
        reply(request, HTTP_OK, file->type, file->bytes, file->length);
}

void route(struct evhttp_request *request, void *base)
{
    if (!guard_admits(request))
        return;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    struct http_task task = {.request = request};
    if (!path || !find_task(path, &task))
        serve_file(request, path);
    else if (has_right_method(request, task.run == change))
        task_start(base, task);
    else
        free(task.app);
}

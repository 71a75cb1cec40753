/* What is at which path. docs/dashboard.md has the list. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugins/dashboard/dashboard.h"
#include "plugins/dashboard/page.h"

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

static int add_bytes(const char *bytes, size_t length, void *body)
{
    return evbuffer_add(body, bytes, length);
}

/* With what `control` gave. */
static void conclude(struct errand *errand, int code, const json_t *answer)
{
    errand->status = http_status(code);
    errand->type = code ? PLAIN_TEXT : "application/json";
    if (code)
        evbuffer_add_printf(errand->body, "%s\n", answer ? json_string_value(answer) : "failed");
    else
        json_dump_callback(answer, add_bytes, errand->body,
                           JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(5));
}

static void relay(struct errand *errand)
{
    json_auto_t *answer = NULL;
    int code = control(errand->method, errand->app, &answer);
    conclude(errand, code, answer);
}

static void change(struct errand *errand)
{
    relay(errand);
    if (errand->status == HTTP_OK || errand->status == HTTP_CONFLICT)
        molt_log(dashboard, "%s %s: %s", errand->method, errand->app,
                 errand->status == HTTP_OK ? "done" : "failed");
}

static void overview(struct errand *errand)
{
    json_auto_t *status = NULL;
    int code = usage_status(false, &status);
    if (!code) {
        char host[256] = "";
        gethostname(host, sizeof host - 1);
        json_object_set_new(status, "now", json_integer(clock_ms(CLOCK_REALTIME)));
        json_object_set_new(status, "host", json_string(host));
        json_object_set_new(status, "self", json_string(molt_name(dashboard)));
        json_object_set_new(status, "may_change", json_boolean(may_change_apps()));
        json_object_set_new(status, "events", news_recent());
        json_object_set_new(status, "counts", news_counts());
    }
    conclude(errand, code, status);
}

static void samples(struct errand *errand)
{
    json_auto_t *found = usage_samples(errand->app);
    conclude(errand, 0, found);
}

static void metrics(struct errand *errand)
{
    json_auto_t *status = NULL;
    int code = usage_status(false, &status);
    if (code) {
        conclude(errand, code, status);
        return;
    }
    json_auto_t *counts = news_counts();
    add_metrics(errand->body, status, counts);
    errand->status = HTTP_OK;
    errand->type = "text/plain; version=0.0.4; charset=utf-8";
}

struct route {
    const char *name;
    void (*run)(struct errand *errand);
};

static const struct route whole_routes[] = {
    {"/metrics", metrics},
    {"/api/overview", overview},
    {"/api/usage", samples},
    {0},
};

/* Below /api/apps/NAME/. */
static const struct route app_routes[] = {
    {"usage", samples},   {"history", relay}, {"logs", relay},   {"reload", change},
    {"rollback", change}, {"stop", change},   {"start", change}, {0},
};

static bool find_route(const struct route *route, const char *name, struct errand *errand)
{
    while (route->name && strcmp(route->name, name) != 0)
        route++;
    errand->run = route->run;
    errand->method = route->name;
    return route->name != NULL;
}

static bool find_errand(const char *path, struct errand *errand)
{
    static const char apps[] = "/api/apps/";
    if (strncmp(path, apps, strlen(apps)) != 0)
        return find_route(whole_routes, path, errand);
    const char *name = path + strlen(apps), *end = strchr(name, '/');
    return end && find_route(app_routes, end + 1, errand) &&
           (errand->app = strndup(name, (size_t)(end - name)));
}

static const struct page_file *find_file(const char *path)
{
    for (const struct page_file *file = page_files; file->path; file++)
        if (strcmp(file->path, strcmp(path, "/") == 0 ? "/index.html" : path) == 0)
            return file;
    return NULL;
}

static bool has_right_method(struct evhttp_request *request, bool changing)
{
    if (changing == (evhttp_request_get_command(request) == EVHTTP_REQ_POST))
        return true;
    evhttp_add_header(evhttp_request_get_output_headers(request), "Allow",
                      changing ? "POST" : "GET, HEAD");
    refuse(request, HTTP_BADMETHOD, changing ? "this takes POST" : "this takes GET");
    return false;
}

static void serve_file(struct evhttp_request *request, const struct page_file *file)
{
    if (!file) {
        refuse(request, HTTP_NOTFOUND, "there is no such page");
    } else if (has_right_method(request, false)) {
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), file->bytes, file->length,
                               NULL, NULL);
        reply(request, HTTP_OK, file->type);
    }
}

void route(struct evhttp_request *request, void *base)
{
    if (!guard_admits(request))
        return;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    struct errand errand = {.request = request};
    if (!path || !find_errand(path, &errand))
        serve_file(request, path ? find_file(path) : NULL);
    else if (has_right_method(request, errand.run == change))
        errand_start(base, errand);
    else
        free(errand.app);
}

#include "tests/support/status.h"

#include <string.h>

#include "tests/support/rpc.h"

json_t *json_parsed(const char *source)
{
    static json_t *lasting;
    if (!lasting)
        lasting = json_array();
    json_t *value = json_loads(source, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    json_array_append_new(lasting, value);
    return value;
}

const char *json_shown(const json_t *value)
{
    return value ? until_test_ends(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY)) : "";
}

json_t *json_at(json_t *value, const char *path)
{
    AUTO_FREE char *copy = copy_string(path);
    for (char *rest = copy, *step; (step = strsep(&rest, ".")) && *step;)
        value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                     : json_object_get(value, step);
    return value;
}

json_t *status_of(const char *app, const char *path)
{
    const char *usage = contains(path, "memory") || contains(path, "cpu") ? "true" : "false";
    if (!app)
        return json_at(rpc("status", "{\"usage\":%s}", usage).result, path);
    json_t *whole = rpc("status", "{\"usage\":%s,\"app\":\"%s\"}", usage, app).result;
    return json_at(json_at(whole, "apps.0"), path);
}

const char *status_text(const char *app, const char *path)
{
    const char *value = json_string_value(status_of(app, path));
    return value ? value : "";
}

long status_number(const char *app, const char *path)
{
    json_t *value = status_of(app, path);
    return json_is_integer(value) ? (long)json_integer_value(value) : -1;
}

size_t status_count(const char *app, const char *path)
{
    return json_array_size(status_of(app, path));
}

bool status_is(const char *app, const char *path, const char *expected)
{
    return same_string(status_text(app, path), expected);
}

pid_t domain_pid(const char *app)
{
    long pid;
    EVENTUALLY_SAYING((pid = status_number(app, "domains.0.pid")) > 0, "%s has no domain", app);
    return (pid_t)pid;
}

pid_t supervisor_pid(void)
{
    return (pid_t)status_number(NULL, "supervisor.pid");
}

size_t count_events(const char *app, const char *event)
{
    json_t *history = rpc("history", "{\"app\":\"%s\"}", app).result;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(history); i++)
        count += same_string(string_member(json_array_get(history, i), "event"), event);
    return count;
}

#include "tests/system/modules/puppets.h"

#include <signal.h>

const char *puppet(const char *name, const char *keys)
{
    put_fixture("puppet.so", text("%s/m.so", name), 1, "");
    return text("name = \"%s\"; module = \"%s/m.so\"; %s", name, name, keys);
}

const char *config_of(const char *const *entries)
{
    const char *list = text("{ %s }", *entries);
    while (*++entries)
        list = text("%s,\n{ %s }", list, *entries);
    return text("apps = (%s);\n", list);
}

void await_apps(void)
{
    for (size_t i = 0, count = status_count(NULL, "apps"); i < count; i++)
        EVENTUALLY(status_is(NULL, text("apps.%zu.state", i), "running"));
}

void start_apps(const char *const *entries)
{
    start_molt("%s", config_of(entries));
    await_apps();
}

struct answer have_ask(const char *app, const char *request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    AUTO_FREE char *params = format_list(request, arguments);
    va_end(arguments);
    struct answer outer = call_app(app, "ask", params);
    CHECK_SAYING(outer.code == 0, "%s", outer.message);
    int code = (int)integer_member(outer.result, "code");
    return (struct answer){.code = code,
                           .message = code ? string_member(outer.result, "answer") : "",
                           .result = code ? NULL : json_at(outer.result, "answer"),
                           .line = outer.line};
}

json_t *inspected(const char *app, const char *path)
{
    return json_at(rpc("inspect", "{\"app\":\"%s\"}", app).result, path);
}

long inspected_number(const char *app, const char *path)
{
    return (long)json_integer_value(inspected(app, path));
}

void kill_supervisor(void)
{
    pid_t old = supervisor_pid();
    current_molt()->may_be_replaced = true;
    send_signal(old, SIGKILL);
    EVENTUALLY(supervisor_pid() > 0 && supervisor_pid() != old);
}

void upgrade_supervisor(void)
{
    current_molt()->may_be_replaced = true;
    MUST("upgrade");
}

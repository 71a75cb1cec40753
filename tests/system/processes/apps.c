#include "tests/system/processes/apps.h"

#include <limits.h>
#include <unistd.h>

pid_t await_successor(const char *app, pid_t old)
{
    json_t *status;
    pid_t pid;
    EVENTUALLY_SAYING(
        (status = status_of(app, ""),
         pid = (pid_t)json_integer_value(json_at(status, "domains.0.pid")),
         pid > 0 && pid != old && same_string(string_member(status, "state"), "running") &&
             same_string(string_member(json_at(status, "domains.0"), "state"), "running")),
        "%s has no running domain but %d", app, old);
    return pid;
}

pid_t await_running(const char *app)
{
    return await_successor(app, 0);
}

pid_t await_pid_file(const char *path)
{
    EVENTUALLY_SAYING(count_lines(path), "nothing was written to %s", path);
    return first_number(read_text(path));
}

const char *history_of(const char *app)
{
    return json_shown(rpc("history", "{\"app\":\"%s\"}", app).result);
}

size_t count_lines(const char *path)
{
    return occurrences(read_text(path), "\n");
}

const char *process_link(pid_t pid, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlink(text("/proc/%d/%s", pid, name), target, sizeof target);
    return text("%.*s", length > 0 ? (int)length : 0, target);
}

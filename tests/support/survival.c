#include "tests/support/survival.h"

#include "tests/support/harness.h"

void kill_supervisor(int signal)
{
    pid_t old, fresh;
    EVENTUALLY((old = supervisor_pid()) > 0);
    current_molt()->may_be_replaced = true;
    send_signal(old, signal);
    EVENTUALLY((fresh = supervisor_pid()) > 0 && fresh != old);
}

size_t check_numbered_log(const char *app)
{
    size_t count = 0;
    const char *at = read_text(text("%s/logs/apps/%s.log", current_molt()->state, app));
    for (char *end; *at; at = end + 1) {
        unsigned long number = strtoul(at, &end, 10);
        CHECK_SAYING(number == ++count && *end == '\n', "line %zu of the log is %.20s", count, at);
    }
    return count;
}

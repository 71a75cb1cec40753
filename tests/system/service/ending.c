#include <signal.h>

#include "tests/support/harness.h"

/* Each takes a while to stop, so only molt's waiting can keep them in order. */
static void check_reverse_order(int signal)
{
    put_program("db", 1, "");
    put_program("web", 2, "stop=200ms");
    put_program("proxy", 3, "stop=200ms");
    struct molt *molt =
        start_molt("defaults = { ready = \"50ms\"; };"
                   "apps = ({ name = \"web\"; command = \"./web\"; after = [\"db\"]; },"
                   "        { name = \"db\"; command = \"./db\"; },"
                   "        { name = \"proxy\"; command = \"./proxy\"; after = [\"web\"]; });");
    EVENTUALLY(journal_count("v1 run") && journal_count("v2 run") && journal_count("v3 run"));
    send_signal(molt->job->pid, signal);
    CHECK(await_molt_exit() == (signal == SIGKILL ? 128 + SIGKILL : 0));
    EVENTUALLY(journal_count("v1 stopped"));
    CHECK_CONTAINS(read_text("journal"),
                   "v3 stop\nv3 stopped\nv2 stop\nv2 stopped\nv1 stop\nv1 stopped\n");
}

SystemTest(ending, sigterm_stops_apps_in_reverse_dependency_order)
{
    check_reverse_order(SIGTERM);
}

SystemTest(ending, so_does_sigkill)
{
    check_reverse_order(SIGKILL);
}

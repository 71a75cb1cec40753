#include <signal.h>

#include "tests/system/modules/puppets.h"

static void start_wreck(const char *keys)
{
    START_APPS(text("name = \"m\"; module = \"%s\"; %s", fixture("wreck.so"), keys));
}

static pid_t crash_and_hold(void)
{
    pid_t crashed = domain_pid("m");
    CHECK(call_app("m", "stray", NULL).code == RPC_OUTCOME_UNKNOWN);
    EVENTUALLY(status_is("m", "state", "running") && domain_pid("m") != crashed);
    return crashed;
}

SystemTest(faults, history_keeps_the_crash_report)
{
    start_wreck("");
    struct answer answer = call_app("m", "overflow", NULL);
    CHECK(answer.code == RPC_OUTCOME_UNKNOWN && contains(answer.message, "`molt history m`"));
    EVENTUALLY(count_events("m", "crashed") == 1);
    const char *history = MUST("history", "m");
    CHECK_CONTAINS(history, "killed by SIGSEGV");
    CHECK_CONTAINS(history, "(stack overflow)");
    CHECK_CONTAINS(history, "descend (wreck.so");
}

SystemTest(faults, the_first_crashed_process_is_held_until_the_app_stops)
{
    start_wreck("on_crash = \"hold\";");
    pid_t first = crash_and_hold();
    EVENTUALLY(contains(read_text(text("/proc/%d/status", first)), "T (stopped)"));
    CHECK_CONTAINS(status_text("m", "last_error"), "write_nowhere");
    kill_supervisor();
    pid_t second = crash_and_hold();
    EVENTUALLY(!is_alive(second));
    CHECK(is_alive(first) && count_descriptors(first) == 0);
    CHECK_CONTAINS(MUST("inspect", "m"), text("gdb -p %d", first));
    MUST("stop", "m");
    EVENTUALLY(!is_alive(first));
}

SystemTest(faults, a_held_process_that_is_let_go_makes_room_for_the_next)
{
    start_wreck("on_crash = \"hold\";");
    send_signal(crash_and_hold(), SIGKILL);
    EVENTUALLY(json_is_null(inspected("m", "held")));
    pid_t second = crash_and_hold();
    CHECK(inspected_number("m", "held.pid") == second);
}

SystemTest(faults, a_domain_cannot_claim_a_crash_without_the_setting)
{
    START_APPS(puppet("m", ""));
    CHECK(have_ask("m", "{\"method\":\"crashed\",\"params\":{\"signal\":11}}").code != 0);
    CHECK(json_is_null(inspected("m", "held")));
}

/* Readiness, health and the watchdog. */
#include "tests/system/processes/apps.h"

#define OFTEN "every = \"30ms\"; "

SystemTest(processes, with_notify_an_app_is_starting_until_it_says_ready)
{
    put_program("app", 1, "start=wait:go,notify");
    start_molt(ONE_APP("command = \"./app\"; ready = \"notify\";"));
    EVENTUALLY(journal_count("v1 start"));
    THROUGHOUT(1200, status_is("a", "state", "starting"));
    write_text("go", "");
    AWAIT_STATE("a", "running");
}

SystemTest(processes, an_app_that_is_never_ready_is_ended_at_its_start_timeout)
{
    start_molt(ONE_APP("command = \"sleep 1000\"; ready = \"notify\"; start_timeout = \"100ms\"; "
                       "restart = \"never\";"));
    AWAIT_STATE("a", "failed");
    CHECK_CONTAINS(status_text("a", "last_error"), "100ms");
    EVENTUALLY(count_processes("sleep 1000") == 0);
}

SystemTest(processes, a_health_command_decides_readiness_and_then_life)
{
    start_molt(ONE_APP(IDLE "health = { command = \"echo >>checks; test -e well\"; " OFTEN
                            "failures = 2; };"));
    EVENTUALLY(count_lines("checks") > 3);
    CHECK(status_is("a", "state", "starting"));
    write_text("well", "");
    pid_t pid = await_running("a");
    remove_tree("well");
    EVENTUALLY(!is_alive(pid));
    write_text("well", "");
    await_successor("a", pid);
    CHECK(count_events("a", "unhealthy") >= 1);
}

SystemTest(processes, only_failures_in_a_row_make_an_app_unhealthy)
{
    write_script("check", "echo >>checks; [ $(($(wc -l <checks) % 3)) = 1 ]");
    pid_t pid = RUN_APP(IDLE "health = { command = \"./check\"; " OFTEN "failures = 3; };");
    EVENTUALLY(count_lines("checks") > 10);
    CHECK(domain_pid("a") == pid && count_events("a", "unhealthy") == 0);
}

SystemTest(processes, a_health_command_that_hangs_fails_and_is_not_left_behind)
{
    write_script("check", "[ -e hang ] || exit 0; sleep 999 & echo $! >>hung; wait");
    pid_t pid = RUN_APP(IDLE "health = { command = \"./check\"; " OFTEN
                             "timeout = \"500ms\"; failures = 1; };");
    write_text("hang", "");
    pid_t hung = await_pid_file("hung");
    EVENTUALLY(!is_alive(pid) && !is_alive(hung));
}

SystemTest(processes, a_failing_health_method_replaces_the_domain)
{
    put_module("app/m.so", 1, "health=if:sick,fail");
    pid_t pid =
        RUN_APP("module = \"app/m.so\"; health = { method = \"health\"; " OFTEN "failures = 2; };");
    write_text("sick", "");
    EVENTUALLY(!is_alive(pid));
    remove_tree("sick");
    await_successor("a", pid);
    CHECK_CONTAINS(history_of("a"), "told to fail");
}

SystemTest(processes, the_watchdog_ends_an_app_that_falls_silent)
{
    pid_t pid =
        RUN_APP("command = [\"%s\"]; ready = \"notify\"; watchdog = \"1s\";", fixture("watchful"));
    CHECK(same_string(process_variable(pid, "WATCHDOG_USEC"), "1000000"));
    THROUGHOUT(1500, is_alive(pid));
    write_text(text("silence-%d", pid), "");
    await_successor("a", pid);
    CHECK_CONTAINS(history_of("a"), "watchdog");
}

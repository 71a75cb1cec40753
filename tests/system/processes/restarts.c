/* When an app starts, and what happens when it ends. */
#include <signal.h>

#include "tests/system/processes/apps.h"

#define HASTY "backoff = { min = \"1ms\"; max = \"5ms\"; }; "

SystemTest(processes, the_restart_policy_decides_by_how_the_app_ended)
{
    write_script("app", "echo >>$MOLT_APP.runs; until [ -e go ]; do sleep 0.02; done\n"
                        "[ $(wc -l <$MOLT_APP.runs) = 1 ] && exit $1; exec sleep 1000");
    start_molt("defaults = { " QUICK "};\n"
               "apps = ({ name = \"always\"; command = \"./app 0\"; },\n"
               "  { name = \"done\"; command = \"./app 0\"; restart = \"on-failure\"; },\n"
               "  { name = \"again\"; command = \"./app 3\"; restart = \"on-failure\"; },\n"
               "  { name = \"never\"; command = \"./app 3\"; restart = \"never\"; });");
    EVENTUALLY(VERB("status").status == 0);
    write_text("go", "");
    AWAIT_STATE("done", "stopped");
    AWAIT_STATE("never", "failed");
    EVENTUALLY(count_lines("always.runs") == 2 && count_lines("again.runs") == 2);
    CHECK(status_number("again", "restarts") == 1);
    CHECK_CONTAINS(status_text("never", "last_error"), "status 3");
    CHECK(count_lines("done.runs") == 1 && count_lines("never.runs") == 1);
}

SystemTest(processes, the_first_restart_is_immediate_and_the_next_one_waits)
{
    pid_t pid = RUN_APP(IDLE "backoff = { min = \"1h\"; max = \"2h\"; stable = \"1h\"; };");
    send_signal(pid, SIGKILL);
    send_signal(await_successor("a", pid), SIGKILL);
    AWAIT_STATE("a", "backoff");
    THROUGHOUT(200, status_count("a", "domains") == 0);
    MUST("start", "a");
}

SystemTest(processes, after_twenty_failures_it_recovers_and_a_lone_crash_restarts_at_once)
{
    write_script("app", "echo >>runs; [ -e fixed ] && exec sleep 1000; exit 1");
    start_molt(ONE_APP("command = \"./app\"; ready = \"100ms\"; "
                       "backoff = { min = \"1ms\"; max = \"10ms\"; stable = \"300ms\"; };"));
    EVENTUALLY(count_lines("runs") > 20);
    write_text("fixed", "");
    EVENTUALLY(status_number("a", "domains.0.uptime_ms") > 600);
    size_t waits = count_events("a", "backoff");
    pid_t pid = await_running("a");
    send_signal(pid, SIGKILL);
    await_successor("a", pid);
    CHECK(waits > 0 && count_events("a", "backoff") <= waits);
}

SystemTest(processes, give_up_counts_failures_in_a_row_and_start_begins_anew)
{
    write_script("app", "echo >>runs; [ -e fixed ] && exec sleep 1000; exit 1");
    start_molt(ONE_APP("command = \"./app\"; ready = \"100ms\"; give_up = 3; " HASTY));
    AWAIT_STATE("a", "failed");
    THROUGHOUT(100, count_lines("runs") == 3);
    write_text("fixed", "");
    MUST("start", "a");
}

SystemTest(processes, when_a_critical_app_ends_for_good_molt_exits_with_its_status)
{
    start_molt("apps = ({ name = \"other\"; " IDLE "},\n"
               "  { name = \"a\"; command = \"until [ -e go ]; do sleep 0.02; done; exit 7\";\n"
               "    critical = true; give_up = 2; " QUICK HASTY "});");
    pid_t other = await_running("other");
    write_text("go", "");
    CHECK(await_molt_exit() == 7 && !is_alive(other));
}

SystemTest(processes, stopping_a_critical_app_by_hand_leaves_molt_running)
{
    RUN_APP(IDLE "critical = true;");
    MUST("stop", "a");
    MUST("start", "a");
}

SystemTest(processes, a_manual_app_waits_to_be_started)
{
    start_molt(ONE_APP(IDLE "start = \"manual\";"));
    THROUGHOUT(200, status_is("a", "state", "stopped"));
    MUST("start", "a");
    CHECK(is_alive(domain_pid("a")));
}

SystemTest(processes, after_waits_for_readiness_and_for_a_one_shot_and_stops_in_reverse)
{
    put_program("base", 1, "start=wait:base-may,notify");
    put_program("job", 2, "start=wait:job-may,exit:0");
    put_program("top", 3, "stop=200ms");
    start_molt("apps = ({ name = \"top\"; command = \"./top\"; after = [\"base\", \"job\"]; " QUICK
               "},\n  { name = \"base\"; command = \"./base\"; ready = \"notify\"; },\n"
               "  { name = \"job\"; command = \"./job\"; restart = \"never\"; " QUICK "});");
    EVENTUALLY(contains(status_text("top", "note"), "base"));
    write_text("base-may", "");
    EVENTUALLY(contains(status_text("top", "note"), "job"));
    THROUGHOUT(200, !journal_count("v3 start"));
    write_text("job-may", "");
    EVENTUALLY(journal_count("v3 run") && journal_count("v1 run"));
    stop_molt();
    CHECK_CONTAINS(read_text("journal"), "v3 stopped\nv1 stop\n");
}

SystemTest(processes, a_failed_one_shot_holds_back_what_comes_after_it)
{
    start_molt("apps = ({ name = \"job\"; command = \"exit 1\"; restart = \"never\"; },\n"
               "  { name = \"a\"; after = [\"job\"]; " IDLE "});");
    AWAIT_STATE("job", "failed");
    THROUGHOUT(200, status_count("a", "domains") == 0);
    CHECK_CONTAINS(VERB("status", "a").out, "job");
}

SystemTest(processes, a_verb_is_answered_when_a_failure_far_up_a_chain_holds_it_back)
{
    start_molt("apps = ();");
    write_config("apps = ({ name = \"job\"; command = \"exit 1\"; restart = \"never\"; },\n"
                 "  { name = \"b\"; after = [\"job\"]; " IDLE "},\n"
                 "  { name = \"a\"; after = [\"b\"]; " IDLE "});");
    CHECK(VERB("apply").status == 1);
    CHECK_CONTAINS(VERB("start", "a").err, "once job is ready");
}

SystemTest(processes, apply_waits_for_an_app_that_is_listed_before_the_one_it_needs)
{
    start_molt("apps = ();");
    write_config("apps = ({ name = \"a\"; after = [\"b\"]; " IDLE "}, { name = \"b\"; " IDLE "});");
    MUST("apply");
    CHECK(status_is("a", "state", "running"));

    write_config("apps = ({ name = \"c\"; after = [\"d\"]; " IDLE "},\n"
                 "  { name = \"d\"; start = \"manual\"; " IDLE "});");
    CHECK_CONTAINS(VERB("apply").err, "once d is ready");
}

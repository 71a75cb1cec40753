#include <signal.h>

#include "tests/support/harness.h"
#include "tests/support/survival.h"

static void start_module(const char *settings)
{
    put_module("app/m.so", 1, "");
    start_molt("apps = ({ name = \"m\"; module = \"app/m.so\"; %s });", settings);
    AWAIT_STATE("m", "running");
}

SystemTest(survival, a_swap_goes_on_from_each_stage_after_the_supervisor_is_killed)
{
    start_module("");
    put_module("app/m.so", 2, "load=wait:loaded start=wait:started stop=wait:stopped");
    EVENTUALLY(journal_count("v2 load") == 1 && status_count("m", "domains") == 2);
    kill_supervisor(SIGKILL);
    write_text("loaded", "");
    EVENTUALLY(journal_count("v2 start") == 1);
    kill_supervisor(SIGKILL);
    write_text("started", "");
    EVENTUALLY(call_number("m", "version") == 2);

    put_module("app/m.so", 3, "");
    EVENTUALLY(journal_count("v2 stop") == 1);
    kill_supervisor(SIGKILL);
    THROUGHOUT(200, journal_count("v3 start") == 0);
    write_text("stopped", "");
    EVENTUALLY(call_number("m", "version") == 3);
    CHECK(journal_count("v2 load") == 1 && journal_count("v2 start") == 1);
    CHECK(journal_count("v2 stop") == 1 && journal_count("v3 start") == 1);
}

SystemTest(survival, a_deploy_survives_kills_in_the_middle_of_its_snapshot)
{
    put_module("app/m.so", 1, "");
    start_molt(
        "apps = ({ name = \"m\"; source = \"app\"; module = \"m.so\"; settle = \"10ms\"; });");
    AWAIT_STATE("m", "running");
    put_module("next/m.so", 2, "");
    shell("cd next && seq 4000 | xargs touch && cd .. && mv app old && mv next app");
    for (millis pause = 0; call_number("m", "version") != 2; pause += 15) {
        pause_for(pause);
        kill_supervisor(SIGKILL);
    }
    CHECK(count_entries("state/apps/m/current") == 4001);
}

SystemTest(survival, what_happens_while_there_is_no_supervisor_is_not_missed)
{
    start_module("probation = \"0s\";");
    pid_t old = domain_pid("m"), stopped = supervisor_pid();
    current_molt()->may_be_replaced = true;
    send_signal(stopped, SIGSTOP);
    send_signal(old, SIGABRT);
    EVENTUALLY(!exists(text("/proc/%d", old)));
    put_module("app/m.so", 2, "");
    send_signal(stopped, SIGKILL);
    EVENTUALLY(call_number("m", "version") == 2);
    CHECK_CONTAINS(MUST("history", "m"), "SIGABRT");
}

SystemTest(survival, backoff_and_probation_outlive_the_supervisor)
{
    put_module("app/m.so", 1, "");
    start_molt(
        "apps = ({ name = \"m\"; module = \"app/m.so\"; probation = \"1h\"; },"
        "{ name = \"bad\"; command = \"false\"; backoff = { min = \"1h\"; max = \"2h\"; }; });");
    AWAIT_STATE("bad", "backoff");
    AWAIT_STATE("m", "running");
    put_module("app/m.so", 2, "");
    EVENTUALLY(call_number("m", "version") == 2);
    kill_supervisor(SIGKILL);
    THROUGHOUT(200, status_is("bad", "state", "backoff") && status_number("bad", "restarts") == 2);
    send_signal(domain_pid("m"), SIGKILL);
    EVENTUALLY(call_number("m", "version") == 1);
}

SystemTest(survival, a_timer_keeps_its_deadline_through_one_kill_after_another)
{
    start_module("recycle = { every = \"1s\"; };");
    for (millis since = monotonic_now(); status_number("m", "generation") < 2; pause_for(100)) {
        CHECK(keep_waiting(since));
        kill_supervisor(SIGKILL);
    }
}

SystemTest(survival, a_supervisor_that_crash_loops_backs_off_while_apps_run)
{
    start_module("");
    pid_t module = domain_pid("m");
    millis longest = 0;
    /* A slow machine can make one supervisor look stable, and start the count again. */
    for (millis since = monotonic_now(); longest < 600;) {
        CHECK(keep_waiting(since));
        millis began = monotonic_now();
        kill_supervisor(SIGALRM);
        longest = monotonic_now() - began;
    }
    CHECK(domain_pid("m") == module);
}

SystemTest(survival, a_shutdown_finishes_although_the_supervisor_is_killed)
{
    put_module("app/m.so", 1, "stop=wait:go");
    start_molt("apps = ({ name = \"m\"; module = \"app/m.so\"; });");
    AWAIT_STATE("m", "running");
    START_VERB("shutdown");
    EVENTUALLY(journal_count("v1 stop") == 1);
    kill_supervisor(SIGKILL);
    write_text("go", "");
    CHECK(await_molt_exit() == 0);
    CHECK(journal_count("v1 start") == 1);
}

SystemTest(survival, after_all_of_molt_was_killed_the_next_start_leaves_no_duplicate)
{
    const char *address = free_address();
    put_program("web", 1, "");
    write_script("tree", "setsid env -i sleep 4242 &\nexec sleep 4243");
    struct molt *molt =
        start_molt("apps = ({ name = \"web\"; command = \"./web\"; listen = \"%s\"; },"
                   "{ name = \"tree\"; command = \"./tree\"; });",
                   address);
    AWAIT_STATE("web", "running");
    pid_t daemon;
    /* A command line is empty for a moment during each exec. */
    EVENTUALLY((daemon = find_process("sleep 4242")) > 0);
    pid_t web = domain_pid("web"), supervisor = supervisor_pid();
    send_signal(molt->job->pid, SIGSTOP);
    send_signal(supervisor, SIGKILL);
    EVENTUALLY(!is_alive(supervisor));
    send_signal(molt->job->pid, SIGKILL);
    await_molt_exit();
    CHECK(is_alive(web) && is_alive(daemon));

    launch_molt((struct molt_plan){0});
    AWAIT_STATE("web", "running");
    CHECK(!is_alive(web) && !is_alive(daemon));
    EVENTUALLY(count_processes("sleep 424") == 2);
    CHECK(served_version(address) == 1);
}

SystemTest(survival, what_a_hold_has_copied_is_not_deployed_by_the_next_supervisor)
{
    start_module("settle = \"10ms\";");
    put_module("v2.so", 2, "");
    const char *copy = "cp v2.so app/m.so; touch copied; until [ -e go ]; do sleep 0.01; done";
    struct job *hold = START_VERB("hold", "m", "--", "sh", "-c", text("%s; false", copy));
    EVENTUALLY(exists("copied"));
    kill_supervisor(SIGKILL);
    THROUGHOUT(200, journal_count("v2 load") == 0);
    write_text("go", "");
    CHECK(finish_job(hold).status == 1);
    MUST("upgrade");
    THROUGHOUT(200, journal_count("v2 load") == 0);

    shell("rm go copied");
    hold = START_VERB("hold", "m", "--", "sh", "-c", copy);
    EVENTUALLY(exists("copied"));
    kill_supervisor(SIGKILL);
    write_text("go", "");
    CHECK_CONTAINS(finish_job(hold).out, "version 2");
}

SystemTest(survival, a_kill_during_a_shutdown_does_not_repeat_the_stop_signal)
{
    write_script("slow", "trap 'echo TERM >>signals' TERM\ntouch up\n"
                         "until [ -e go ]; do sleep 0.01; done");
    start_molt("apps = ({ name = \"a\"; command = \"./slow\"; ready = \"1ms\"; });");
    EVENTUALLY(exists("up"));
    START_VERB("shutdown");
    EVENTUALLY(exists("signals"));
    AWAIT_STATE("a", "stopping");
    for (int i = 0; i < 2; i++)
        kill_supervisor(SIGKILL);
    THROUGHOUT(300, occurrences(read_text("signals"), "TERM") == 1 && status_count("a", "domains"));
    write_text("go", "");
    CHECK(await_molt_exit() == 0);
}

SystemTest(survival, a_kill_while_apps_are_being_started_leaves_none_out)
{
    const char *jobs = "";
    for (int i = 0; i < 150; i++)
        jobs = text("%s{ name = \"a%d\"; command = \"true\"; },", jobs, i);
    start_molt("defaults = { restart = \"never\"; };"
               "apps = (%s { name = \"last\"; after = [\"a0\"]; command = \"touch ran\"; });",
               jobs);
    AWAIT_STATE("a0", "stopped");
    kill_supervisor(SIGKILL);
    EVENTUALLY(exists("ran"));
}

SystemTest(survival, apps_end_with_the_keeper_even_if_no_supervisor_can_start)
{
    write_script("tree", "setsid sleep 4242 &\nsh -c 'trap \"touch asked; exit\" TERM; touch up; "
                         "while sleep 0.01; do :; done' 2>/dev/null");
    struct molt *molt = launch_molt(
        (struct molt_plan){.config = "apps = ({ name = \"a\"; command = \"./tree\"; });",
                           .program = install_molt("usr")});
    EVENTUALLY(exists("up") && find_process("sleep 4242"));
    shell("chmod a-x usr/libexec/molt/molt-supervisor");
    send_signal(supervisor_pid(), SIGKILL);
    send_signal(molt->job->pid, SIGTERM);
    CHECK(await_molt_exit() == 1);
    CHECK(exists("asked") && !find_process("sleep 4242"));
}

/* When a domain ends, so does all that it started. */
#include <signal.h>
#include <sys/resource.h>

#include "tests/system/processes/apps.h"

#define FAMILY "command = \"./wrapper\"; stop_timeout = \"200ms\"; " QUICK

struct family {
    pid_t wrapper, children[3];
};

static void write_wrapper(void)
{
    write_script("wrapper", "sleep 1000 & echo $! >$$.0\n"
                            "(env -i setsid sh -c 'echo $$ >$0; exec sleep 1000' $$.1 &)\n"
                            "sh -c 'trap \"\" TERM; echo $$ >$0; exec sleep 1000' $$.2 &\n"
                            "wait");
}

static struct family await_family(const char *app, pid_t old)
{
    struct family family = {.wrapper = await_successor(app, old)};
    for (size_t i = 0; i < COUNT(family.children); i++)
        family.children[i] = await_pid_file(text("%d.%zu", family.wrapper, i));
    return family;
}

static size_t count_living(struct family family)
{
    size_t living = is_alive(family.wrapper);
    for (size_t i = 0; i < COUNT(family.children); i++)
        living += is_alive(family.children[i]);
    return living;
}

SystemTest(processes, a_stop_a_swap_or_a_kill_ends_the_whole_domain_and_no_other)
{
    write_wrapper();
    start_molt("apps = ({ name = \"a\"; " FAMILY "}, { name = \"other\"; " FAMILY "});");
    struct family other = await_family("other", 0), stopped = await_family("a", 0);
    MUST("stop", "a");
    CHECK(count_living(stopped) == 0);

    MUST("start", "a");
    struct family swapped = await_family("a", 0);
    MUST("recycle", "a");
    EVENTUALLY(count_living(swapped) == 0);

    struct family killed = await_family("a", swapped.wrapper);
    send_signal(killed.wrapper, SIGKILL);
    EVENTUALLY(count_living(killed) == 0);

    CHECK(count_living(await_family("a", killed.wrapper)) == 4);
    CHECK(count_living(other) == 4);
}

SystemTest(processes, a_program_behind_a_wrapper_gets_one_signal_and_its_time)
{
    write_script("real", "trap 'echo TERM >>signals; left=10' TERM; echo $$ >pid; left=-1\n"
                         "while [ $left != 0 ]; do sleep 0.03; left=$((left - 1)); done\n"
                         "touch finished");
    RUN_APP("command = \"./real; echo wrapper\"; stop_timeout = \"25s\"; " QUICK);
    await_pid_file("pid");
    MUST("stop", "a");
    CHECK(exists("finished") && count_lines("signals") == 1);
}

SystemTest(processes, the_stop_signal_can_be_chosen)
{
    write_script("app",
                 "trap 'touch heard; exit' USR2; echo $$ >pid; while :; do sleep 0.02; done");
    RUN_APP("command = \"./app\"; stop_signal = \"USR2\"; " QUICK);
    await_pid_file("pid");
    MUST("stop", "a");
    CHECK(exists("heard"));
}

SystemTest(processes, a_long_stop_timeout_is_not_waited_out)
{
    pid_t pid = RUN_APP(IDLE "stop_timeout = \"60s\";");
    MUST("stop", "a");
    CHECK(!is_alive(pid));
}

SystemTest(processes, a_suspended_app_still_gets_its_stop_signal)
{
    put_program("app", 1, "");
    pid_t pid = RUN_APP("command = \"./app\"; stop_timeout = \"60s\"; " QUICK);
    EVENTUALLY(journal_count("v1 run"));
    send_signal(pid, SIGSTOP);
    MUST("stop", "a");
    CHECK(journal_count("v1 stopped") == 1);
}

SystemTest(processes, a_thousand_orphans_leave_no_zombie_and_do_not_hide_the_status)
{
    RUN_APP("command = [\"%s\", \"1000\", \"42\"]; restart = \"never\"; " QUICK,
            fixture("orphans"));
    pid_t molt = current_molt()->job->pid;
    EVENTUALLY(journal_count("v0 orphaned"));
    write_text("go", "");
    AWAIT_STATE("a", "failed");
    CHECK_CONTAINS(status_text("a", "last_error"), "status 42");
    EVENTUALLY(count_processes(fixture("orphans")) == 0 && count_zombies(molt) == 0);
}

SystemTest(processes, a_program_that_daemonises_is_told_apart)
{
    start_molt(ONE_APP("command = \"setsid sleep 1000 & echo $! >pid\"; restart = \"never\";"));
    pid_t daemon = await_pid_file("pid");
    EVENTUALLY(contains(history_of("a"), "daemonises"));
    EVENTUALLY(!is_alive(daemon));
}

SystemTest(processes, a_signal_reaches_each_domain_or_the_one_named)
{
    write_script("app", "trap 'echo $$ >>heard' USR1; echo >>up; while :; do sleep 0.02; done");
    RUN_APP("command = \"./app\"; instances = 2; " QUICK);
    EVENTUALLY(count_lines("up") == 2);
    MUST("signal", "a", "usr1", "--domain", text("%ld", status_number("a", "domains.1.id")));
    CHECK(await_pid_file("heard") == status_number("a", "domains.1.pid"));
    CHECK_CONTAINS(MUST("signal", "a", "SIGUSR1"), "2 domains");
    EVENTUALLY(count_lines("heard") == 3);
    CHECK(status_number("a", "restarts") == 0);
    MUST("stop", "a");
    CHECK(VERB("signal", "a", "USR1").status == 1);
}

SystemTest(processes, status_counts_the_memory_of_a_child_that_comes_and_goes)
{
    const long large = 20 << 20;
    shell("mkfifo grow shrink end");
    pid_t pid =
        RUN_APP("command = \"read x <grow; dd if=/dev/zero bs=20M count=1 | (read x <shrink); "
                "read x <end\"; " QUICK);
    THROUGHOUT(100, status_number("a", "domains.0.memory") < large);
    shell("echo >grow");
    EVENTUALLY(status_number("a", "domains.0.memory") > large);
    shell("echo >shrink");
    EVENTUALLY(status_number("a", "domains.0.memory") < large);
    CHECK(domain_pid("a") == pid);
}

SystemTest(processes, a_process_made_as_the_main_ones_sibling_ends_with_the_domain)
{
    RUN_APP("command = [\"%s\"]; " QUICK, fixture("sibling"));
    EVENTUALLY(count_processes(fixture("sibling")) == 2);
    MUST("stop", "a");
    EVENTUALLY(count_processes(fixture("sibling")) == 0);
}

SystemTest(processes, a_domain_whose_descriptors_the_keeper_had_no_room_for_is_not_run_twice)
{
    start_molt(ONE_APP(IDLE "start = \"manual\";"))->may_be_replaced = true;
    pid_t keeper = (pid_t)status_number(NULL, "supervisor.keeper");
    struct rlimit files;
    CHECK(prlimit(keeper, RLIMIT_NOFILE, NULL, &files) == 0 &&
          prlimit(keeper, RLIMIT_NOFILE, &(struct rlimit){5, files.rlim_max}, NULL) == 0);
    MUST("start", "a");
    pid_t first = await_running("a");
    await_rest(supervisor_pid());
    CHECK(prlimit(keeper, RLIMIT_NOFILE, &files, NULL) == 0);
    MUST("upgrade");
    await_successor("a", first);
    CHECK(!is_alive(first) && count_processes("sleep 1000") == 1);
}

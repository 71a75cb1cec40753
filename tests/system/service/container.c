/* molt as PID 1. The pids in its status are the namespace's, and mean nothing out here. */
#include <signal.h>

#include "tests/support/harness.h"

static pid_t start_container(const char *config)
{
    launch_molt((struct molt_plan){.config = config,
                                   .launch.wrapper =
                                       WORDS("unshare", "-rpf", "--mount-proc", "--kill-child")});
    CHECK(status_number(NULL, "supervisor.keeper") == 1);
    return find_process("molt-keeper");
}

SystemTest(container, orphans_are_reaped_and_output_goes_to_stdout)
{
    write_script("app", "for i in $(seq 200); do (true &); done; echo all forked; exec sleep 600");
    pid_t init = start_container("apps = ({ name = \"app\"; command = \"./app\"; });");
    EVENTUALLY(contains(molt_output(), "app | all forked\n"));
    EVENTUALLY(count_zombies(init) == 0);
    CHECK(status_number("app", "restarts") == 0);
    send_signal(init, SIGTERM);
    CHECK(await_molt_exit() == 0);
}

SystemTest(container, shutdown_timeout_cuts_a_longer_stop_timeout_short)
{
    put_program("app", 1, "stop=say:never,hang");
    pid_t init = start_container(
        "shutdown_timeout = \"500ms\";"
        "apps = ({ name = \"app\"; command = \"./app\"; stop_timeout = \"1h\"; });");
    EVENTUALLY(journal_count("v1 run"));
    millis asked = monotonic_now();
    send_signal(init, SIGTERM);
    await_molt_exit();
    CHECK(monotonic_now() - asked >= 450);
    CHECK_CONTAINS(molt_output(), "app | never\n");
}

SystemTest(container, it_exits_with_a_critical_apps_status)
{
    put_program("app", 1, "run=wait:go,say:farewell,exit:7");
    start_container("apps = ({ name = \"app\"; command = \"./app\"; critical = true;"
                    "          restart = \"never\"; },"
                    "        { name = \"sidecar\"; command = \"sleep 600\"; });");
    AWAIT_STATE("app", "running");
    write_text("go", "");
    CHECK(await_molt_exit() == 7);
    CHECK_CONTAINS(molt_output(), "app     | farewell\n");
}

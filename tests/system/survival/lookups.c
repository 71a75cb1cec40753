/* A directory service or a mount that hangs holds up only the app that needs it. */
#include <signal.h>
#include <unistd.h>

#include "tests/support/harness.h"

static void start_with(const char *keys)
{
    put_program("mount/server", 1, "");
    launch_molt(
        (struct molt_plan){.config = text("defaults = { ready = \"10ms\"; };"
                                          "apps = ({ name = \"other\"; command = \"sleep 1000\"; },"
                                          "        { name = \"slow\"; %s });",
                                          keys),
                           .launch.env = WORDS(text("LD_PRELOAD=%s", fixture("stuck.so")),
                                               text("STUCK=%s", sandbox_path("stuck")))});
    AWAIT_STATE("other", "running");
    AWAIT_STATE("slow", "running");
    write_text("stuck", "");
}

/* Meanwhile molt answers, and restarts another app. */
static void outlast_the_hang(void)
{
    EVENTUALLY(exists("stuck.waiting"));
    size_t restarts = count_events("other", "restarted");
    send_signal(domain_pid("other"), SIGKILL);
    EVENTUALLY(count_events("other", "restarted") > restarts);
    unlink("stuck");
}

static const char *own_user(void)
{
    return shell("id -un | tr -d '\\n'");
}

SystemTest(lookups, a_restart_waits_for_its_user_off_the_loop)
{
    start_with(text("command = \"sleep 1000\"; user = \"%s\";", own_user()));
    send_signal(domain_pid("slow"), SIGKILL);
    outlast_the_hang();
    EVENTUALLY(count_events("slow", "restarted") == 1);
}

SystemTest(lookups, a_deploy_waits_for_its_user_off_the_loop)
{
    start_with(text("source = \"mount\"; command = \"./server\"; user = \"%s\";", own_user()));
    struct job *reload = START_VERB("reload", "slow");
    outlast_the_hang();
    CHECK(finish_job(reload).status == 0 && status_number("slow", "generation") == 2);
}

SystemTest(lookups, a_health_command_that_waits_for_its_user_has_not_failed)
{
    start_with(text("command = \"sleep 1000\"; user = \"%s\"; health = { command = \"true\"; "
                    "every = \"10ms\"; timeout = \"2s\"; failures = 1; };",
                    own_user()));
    THROUGHOUT(2500, !count_events("slow", "unhealthy"));
    outlast_the_hang();
}

SystemTest(lookups, a_source_is_resolved_off_the_loop)
{
    start_with("source = \"mount\"; command = \"./server\";");
    struct job *recycle = START_VERB("recycle", "slow");
    outlast_the_hang();
    CHECK(finish_job(recycle).status == 0);
}

SystemTest(lookups, an_app_can_be_stopped_while_its_user_is_looked_up)
{
    start_with(text("source = \"mount\"; command = \"./server\"; user = \"%s\";", own_user()));
    struct job *recycle = START_VERB("recycle", "slow");
    EVENTUALLY(exists("stuck.waiting"));
    MUST("stop", "slow");
    CHECK(finish_job(recycle).status == 1);
    unlink("stuck");
    MUST("start", "slow");
}

SystemTest(lookups, an_app_waits_for_the_socket_of_one_that_starts_on_demand)
{
    put_program("mount/server", 1, "");
    write_text("stuck", "");
    launch_molt((struct molt_plan){
        .config = text("apps = ({ name = \"db\"; source = \"mount\"; command = \"./server\";"
                       "  start = \"on-demand\"; sockets = \"inherit\"; listen = \"unix:%1$s\"; },"
                       "{ name = \"client\"; command = \"test -S %1$s\"; after = [\"db\"];"
                       "  restart = \"never\"; });",
                       sandbox_path("db.sock")),
        .launch.env = WORDS(text("LD_PRELOAD=%s", fixture("stuck.so")),
                            text("STUCK=%s", sandbox_path("stuck")))});
    EVENTUALLY(exists("stuck.waiting") && status_is("client", "note", "waits for db"));
    unlink("stuck");
    EVENTUALLY(count_events("client", "exited") == 1);
}

SystemTest(lookups, a_source_that_changes_hands_during_a_swap_does_not_run_as_root)
{
    skip_unless_root();
    put_program("roots/server", 1, "stop=hang");
    put_program("theirs/server", 2, "");
    give_to("nobody", "theirs");
    shell("ln -s roots current");
    start_molt(
        "apps = ({ name = \"a\"; source = \"current\"; command = \"./server\";"
        "  shadow_copy = false; watch = false; ready = \"10ms\"; stop_timeout = \"1m\"; });");
    AWAIT_STATE("a", "running");
    pid_t old = domain_pid("a");
    struct job *recycle = START_VERB("recycle", "a");
    EVENTUALLY(status_is("a", "domains.0.state", "stopping"));
    shell("ln -sfn theirs current");
    send_signal(old, SIGKILL);
    CHECK(finish_job(recycle).status == 0);
    CHECK(process_number(domain_pid("a"), "Uid") > 0);
}

SystemTest(lookups, many_that_hang_hold_up_neither_other_work_nor_a_shutdown)
{
    start_with(text("command = \"sleep 1000\"; user = \"%s\"; instances = 12;"
                    "health = { command = \"true\"; every = \"10ms\"; };",
                    own_user()));
    EVENTUALLY(exists("stuck.waiting"));
    THROUGHOUT(200, count_events("other", "live") == 1);
    MUST("recycle", "other");
    stop_molt();
    CHECK(!contains(molt_output(), "killing what is left"));
}

/* An `apply` that hangs holds the upgrade back, after its first checks. */
SystemTest(lookups, an_upgrade_is_refused_if_what_is_in_transit_cannot_be_recorded)
{
    start_with(text("command = \"printf %%060000d 0; until [ -e go ]; do sleep 0.01; done; echo; "
                    "exec sleep 1000\"; workdir = \".\"; user = \"%s\";",
                    own_user()));
    pid_t supervisor = supervisor_pid();
    struct job *apply = START_VERB("apply");
    EVENTUALLY(exists("stuck.waiting"));
    struct connection *upgrade = open_connection();
    send_request(upgrade, "upgrade", "{}");
    send_request(upgrade, "status", "{}");
    CHECK(receive_answer(upgrade).code == 0);
    shell("prlimit -p %d --fsize=50000:", supervisor);
    unlink("stuck");
    CHECK(finish_job(apply).status == 0);
    CHECK_CONTAINS(receive_answer(upgrade).message, "records");
    CHECK(supervisor_pid() == supervisor);
    shell("prlimit -p %d --fsize=unlimited:; touch go", supervisor);
    EVENTUALLY(strlen(MUST("logs", "slow")) > 60000);
    MUST("stop", "slow");
}

SystemTest(lookups, a_request_behind_an_add_finds_the_app)
{
    start_with("command = \"sleep 1000\";");
    struct connection *connection = open_connection();
    send_request(connection, "add",
                 text("{\"app\":\"g\",\"settings\":{\"command\":\"sleep 1000\",\"user\":\"%s\"}}",
                      own_user()));
    send_request(connection, "status", "{\"app\":\"g\"}");
    outlast_the_hang();
    CHECK(receive_answer(connection).code == 0 && receive_answer(connection).code == 0);
}

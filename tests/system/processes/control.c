/* The control socket, whatever its clients and the machine do. */
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ipc/message.h"
#include "tests/system/processes/apps.h"

#define GATED                                                                                      \
    "module = \"app/m.so\"; watch = false; stop_timeout = \"25s\"; drain = \"100ms\"; "            \
    "backoff = { min = \"1h\"; max = \"2h\"; }; "

static const char *const requests[][2] = {
    {"start", ""},
    {"restart", ""},
    {"recycle", ""},
    {"reload", ""},
    {"rollback", ""},
    {"history", ""},
    {"signal", ",\"signal\":\"CONT\""},
    {"data.set", ",\"key\":\"k\",\"value\":1"},
    {"call", ",\"method\":\"never\",\"timeout\":100"},
};

/* One that has sent half a line, and one that asks and never reads. */
static void add_stalled_clients(void)
{
    CHECK(stream_send_all(open_connection()->fd, "{\"jsonrpc\":", 11));
    AUTO_BUFFER struct buffer many = {0};
    for (uint64_t id = 1; id <= 2000; id++)
        add_request(&many, id, "status", slice_of("{\"usage\":false}"));
    CHECK(send(open_connection()->fd, many.bytes, many.length, MSG_DONTWAIT | MSG_NOSIGNAL) > 0);
}

/* Sends every verb at once, then `stop`. All are answered, and the app ends up stopped. */
static void check_every_verb_in(const char *state)
{
    AWAIT_STATE("a", state);
    add_stalled_clients();
    struct connection *connection = open_connection();
    for (size_t i = 0; i < COUNT(requests); i++)
        send_request(connection, requests[i][0], text("{\"app\":\"a\"%s}", requests[i][1]));
    send_request(connection, "stop", "{\"app\":\"a\"}");
    CHECK(*status_text("a", "state"));
    write_text("may-stop", "");
    for (size_t i = 0; i <= COUNT(requests); i++) {
        struct answer answer = receive_answer(connection);
        CHECK_SAYING(answer.code != NO_ANSWER, "only %zu answers", i);
    }
    AWAIT_STATE("a", "stopped");
    THROUGHOUT(200, status_is("a", "state", "stopped"));
    EVENTUALLY(status_count("a", "domains") == 0);
}

static void start_gated(const char *behaviour, const char *keys)
{
    put_module("app/m.so", 1, behaviour);
    start_molt(ONE_APP(GATED "%s"), keys);
}

SystemTest(processes, every_verb_is_answered_while_stopped)
{
    start_gated("", "start = \"manual\";");
    check_every_verb_in("stopped");
}

SystemTest(processes, every_verb_is_answered_while_starting)
{
    start_gated("start=wait:may-stop", "");
    EVENTUALLY(journal_count("v1 start"));
    check_every_verb_in("starting");
}

SystemTest(processes, every_verb_is_answered_while_running_with_a_call_that_never_returns)
{
    start_gated("", "");
    struct job *call = START_VERB("call", "a", "never");
    EVENTUALLY(journal_count("v1 never"));
    check_every_verb_in("running");
    CHECK(finish_job(call).status == 1);
}

SystemTest(processes, every_verb_is_answered_in_backoff)
{
    start_gated("start=fail", "");
    check_every_verb_in("backoff");
}

SystemTest(processes, every_verb_is_answered_while_stopping)
{
    start_gated("stop=wait:may-stop", "");
    await_running("a");
    struct job *stop = START_VERB("stop", "a");
    check_every_verb_in("stopping");
    CHECK(finish_job(stop).status <= 1);
}

SystemTest(processes, every_verb_is_answered_after_failure)
{
    start_gated("start=fail", "give_up = 1;");
    check_every_verb_in("failed");
}

SystemTest(processes, stop_wins_over_a_module_that_is_stuck_in_a_call)
{
    put_module("app/m.so", 1, "call=hang");
    pid_t pid = RUN_APP("module = \"app/m.so\"; drain = \"100ms\"; stop_timeout = \"100ms\";");
    CHECK(rpc("call", "{\"app\":\"a\",\"method\":\"version\",\"timeout\":100}").code ==
          RPC_TIMED_OUT);
    MUST("stop", "a");
    CHECK(!is_alive(pid));
}

SystemTest(processes, an_app_can_restart_itself)
{
    write_script("app", "echo >>runs; [ $(wc -l <runs) = 1 ] && molt restart $MOLT_APP\n"
                        "exec sleep 1000");
    start_molt(ONE_APP("command = \"./app\"; " QUICK));
    EVENTUALLY(count_lines("runs") == 2);
    await_running("a");
    CHECK(count_events("a", "crashed") == 0);
}

SystemTest(processes, a_reload_finishes_after_its_client_has_left)
{
    start_gated("", "");
    await_running("a");
    put_module("app/m.so", 2, "load=wait:go");
    struct job *reload = START_VERB("reload", "a");
    EVENTUALLY(journal_count("v2 load"));
    send_signal(reload->pid, SIGKILL);
    finish_job(reload);
    write_text("go", "");
    EVENTUALLY(call_number("a", "version") == 2);
}

SystemTest(processes, a_deleted_control_socket_comes_back_and_a_second_molt_is_still_refused)
{
    pid_t pid = RUN_APP(IDLE);
    for (int i = 0; i < 2; i++) {
        CHECK(unlink("state/control.sock") == 0);
        EVENTUALLY(VERB("status").status == 0);
    }
    CHECK(unlink("state/control.sock") == 0);
    CHECK_CONTAINS(VERB("run").err, "already running");
    CHECK(domain_pid("a") == pid);
}

/* A PID namespace lets the stranger have exactly the number that the app had. */
SystemTest(processes, after_a_power_cut_a_stranger_with_the_apps_pid_gets_no_signal)
{
    if (RUN("unshare", "-rpf", "--mount-proc", "true").status != 0)
        cr_skip_test("needs a PID namespace");
    write_config(ONE_APP("command = \"echo $$ >pid; exec sleep 1000\"; " QUICK));
    write_script("before", "molt run & until molt status && [ -s pid ]; do sleep 0.02; done");
    write_script("after", "set -e; old=$(cat pid); stranger=0\n"
                          "while [ $stranger -lt $old ]; do setsid sleep 999 & stranger=$!; done\n"
                          "molt run & until molt status; do sleep 0.02; done\n"
                          "molt shutdown; grep State /proc/$old/status");
    shell("unshare -rpf --mount-proc ./before");
    CHECK(exists("state/control.sock"));
    CHECK_CONTAINS(shell("unshare -rpf --mount-proc ./after"), "State:\tS");
}

SystemTest(processes, the_control_group_may_look_and_others_may_not)
{
    skip_unless_root();
    struct launch member = {.user = "nobody"}, outsider = {.user = "daemon"};
    const char *group = getgrgid(getpwnam("nobody")->pw_gid)->gr_name;
    put_module("app/m.so", 1, "");
    start_molt("control_group = \"%s\"; " ONE_APP("module = \"app/m.so\";"), group);
    await_running("a");
    CHECK(finish_job(start_verb(member, WORDS("status"))).status == 0);
    CHECK(finish_job(start_verb(member, WORDS("history", "a"))).status == 0);
    CHECK(finish_job(start_verb(member, WORDS("stop", "a"))).status == 1);
    CHECK(finish_job(start_verb(member, WORDS("call", "a", "count"))).status == 1);
    CHECK(finish_job(start_verb(member, WORDS("data", "a"))).status == 1);
    CHECK(finish_job(start_verb(member, WORDS("shutdown"))).status == 1);
    CHECK(finish_job(start_verb(outsider, WORDS("status"))).status == 1);

    write_config(ONE_APP("module = \"app/m.so\";"));
    MUST("apply");
    CHECK(finish_job(start_verb(member, WORDS("status"))).status == 1);
    CHECK(call_number("a", "count") == 1);
}

static long wake_ups(pid_t pid)
{
    return process_number(pid, "voluntary_ctxt_switches") +
           process_number(pid, "nonvoluntary_ctxt_switches");
}

static bool is_asleep(pid_t pid)
{
    return contains(read_text(text("/proc/%d/status", pid)), "State:\tS");
}

static void launch_with_descriptors(rlim_t limit, const char *state)
{
    launch_molt((struct molt_plan){.config = ONE_APP(IDLE),
                                   .state = state,
                                   .launch.wrapper =
                                       WORDS("prlimit", text("--nofile=%ju", (uintmax_t)limit))});
}

SystemTest(processes, running_out_of_descriptors_is_survived_without_spinning)
{
    launch_with_descriptors(64, "state");
    pid_t pid = await_running("a"), supervisor = supervisor_pid();
    struct connection *connections[80];
    for (size_t i = 0; i < COUNT(connections); i++)
        connections[i] = open_connection();
    send_signal(pid, SIGKILL);
    EVENTUALLY(!is_alive(pid));
    long before = wake_ups(supervisor);
    int asleep = 0;
    for (int look = 0; look < 25; look++, pause_for(20))
        asleep += is_asleep(supervisor);
    CHECK(asleep > 5 && wake_ups(supervisor) - before < 500);
    for (size_t i = 0; i < COUNT(connections); i++)
        close_connection(connections[i]);
    await_successor("a", pid);
}

SystemTest(processes, the_highest_descriptor_limit_costs_no_memory)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    rlim_t limits[] = {64, limit.rlim_max};
    long memory[COUNT(limits)];
    for (size_t i = 0; i < COUNT(limits); i++) {
        launch_with_descriptors(limits[i], text("state-%zu", i));
        await_running("a");
        memory[i] = process_number(supervisor_pid(), "RssAnon") +
                    process_number(current_molt()->job->pid, "RssAnon");
        CHECK(process_number(supervisor_pid(), "FDSize") <= 4096);
    }
    CHECK_SAYING(memory[1] < memory[0] + memory[0] / 4 + 128, "%ld kB, against %ld", memory[1],
                 memory[0]);
}

SystemTest(processes, requests_behind_large_answers_are_all_answered_without_a_nudge)
{
    RUN_APP(IDLE);
    CHECK(!rpc("data.set", "{\"app\":\"a\",\"key\":\"k\",\"value\":\"%0550000d\"}", 0).code);
    struct connection *connection = open_connection();
    AUTO_BUFFER struct buffer lines = {0};
    for (uint64_t id = 1; id <= 10; id++)
        add_request(&lines, id, "data.get", slice_of("{\"app\":\"a\",\"key\":\"k\"}"));
    CHECK(stream_send_all(connection->fd, lines.bytes, lines.length));
    for (int i = 0; i < 10; i++)
        CHECK(receive_answer(connection).code == 0);
}

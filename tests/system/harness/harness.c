/* The harness must notice what the other suites rely on it to notice. */
#include <signal.h>
#include <unistd.h>

#include "tests/support/harness.h"

static struct job *serve(const char *program, const char *port)
{
    struct job *server = start_job((struct launch){0}, WORDS(program, port));
    EVENTUALLY(http_get(port, "/").status);
    return server;
}

SystemTest(harness, a_stamp_sets_version_and_behaviour)
{
    put_program("program", 7, "start=10ms,say:oops,exit:3");
    struct outcome outcome = RUN("./program");
    CHECK(outcome.status == 3);
    CHECK_CONTAINS(outcome.out, "v7 starting");
    CHECK_CONTAINS(outcome.err, "oops");
    CHECK(journal_count("v7 start") == 1);
}

SystemTest(harness, a_load_counts_failures_and_versions_that_go_back)
{
    const char *port = text("%u", free_port());
    put_program("new", 2, "");
    put_program("old", 1, "");
    struct job *server = serve("./new", port);
    struct load *load = start_load((struct load_plan){.address = port, .keep_alive = true});
    send_signal(server->pid, SIGKILL);
    CHECK(finish_job(server).status == 128 + SIGKILL);
    EVENTUALLY(load_report(load).failed);
    serve("./old", port);
    EVENTUALLY(load_report(load).last == 1);
    struct load_report report = finish_load(load);
    CHECK(report.newest == 2 && report.went_back == report.by_version[1]);
}

SystemTest(harness, a_daemon_stays_in_sight)
{
    shell("setsid sleep 1001 &");
    pid_t daemon;
    EVENTUALLY((daemon = find_process("sleep 1001")) > 0);
    CHECK(count_descendants(getpid()) == 1);
    send_signal(daemon, SIGKILL);
}

SystemTest(harness, an_ordinary_user_can_run_molt)
{
    put_module("app/m.so", 1, "");
    launch_molt((struct molt_plan){.config = "apps = ({ name = \"m\"; module = \"app/m.so\"; });",
                                   .launch.user = ordinary_user()});
    AWAIT_STATE("m", "running");
    CHECK(process_number(domain_pid("m"), "Uid") > 0);
    CHECK(call_number("m", "version") == 1);
    CHECK_CONTAINS(MUST("status"), "running");
}

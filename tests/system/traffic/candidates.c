/* A version that does not work costs no client anything. */
#include <signal.h>
#include <unistd.h>

#include "tests/system/traffic/web.h"

TestForBothUsers(candidates, one_that_exits_hangs_or_is_unhealthy_serves_no_client)
{
    const char *address = free_address();
    put_program("app/server", 1, "");
    start_web_as(privilege,
                 "command = \"./server\"; listen = [\"%s\"]; health = \"/health\"; "
                 "start_timeout = \"2s\"; stop_timeout = \"200ms\";",
                 address);
    AWAIT_STATE("web", "running");
    struct load *load = start_load((struct load_plan){.address = address, .pause = 10});
    const char *const versions[][3] = {
        {"start=say:no-database,exit:3", "status 3", "no-database"},
        {"accept=hang", "v3 starting", "2s"},
        {"health=say:no-cache,fail", "500", "no-cache"},
    };
    for (int i = 0; i < (int)COUNT(versions); i++) {
        struct outcome outcome = deploy(i + 2, versions[i][0]);
        CHECK(outcome.status == 1);
        CHECK_CONTAINS(outcome.err, versions[i][1]);
        CHECK_CONTAINS(outcome.err, versions[i][2]);
    }
    await_domains(1);
    CHECK(finish_flawless_load(load).newest == 1);
}

TestForBothUsers(candidates, a_crash_in_probation_is_rolled_back_and_waiting_clients_are_answered)
{
    const char *address = free_address();
    put_program("app/server", 1, "");
    start_web_as(privilege, "command = \"./server\"; listen = [\"%s\"]; probation = \"1m\";",
                 address);
    AWAIT_STATE("web", "running");
    must_deploy(2, "accept=if:stuck,hang run=wait:crash,crash");
    await_domains(1);
    write_text("stuck", "");
    int waiting[20];
    for (size_t i = 0; i < COUNT(waiting); i++)
        waiting[i] = ask(address, false);
    write_text("crash", "");
    for (size_t i = 0; i < COUNT(waiting); i++)
        CHECK(http_receive(waiting[i]).version == 1);
    EVENTUALLY(count_events("web", "rolled-back") == 1);
}

SystemTest(candidates, clients_wait_over_a_crash)
{
    const char *address = start_server("start=if:slow,wait:go", "probation = \"10ms\";");
    await_proven();
    write_text("slow", "");
    send_signal(domain_pid("web"), SIGKILL);
    EVENTUALLY(journal_count("v1 start") == 2);
    int waiting[200];
    for (size_t i = 0; i < COUNT(waiting); i++)
        waiting[i] = ask(address, false);
    write_text("go", "");
    for (size_t i = 0; i < COUNT(waiting); i++)
        CHECK(http_receive(waiting[i]).version == 1);
}

SystemTest(candidates, health_goes_on_after_the_start)
{
    const char *address =
        start_server("health=if:sick,fail", "probation = \"10ms\"; health = { http = \"/health\"; "
                                            "every = \"30ms\"; failures = 2; };");
    await_proven();
    pid_t first = domain_pid("web");
    write_text("sick", "");
    EVENTUALLY(count_events("web", "unhealthy") > 0);
    unlink("sick");
    EVENTUALLY(!is_alive(first));
    AWAIT_STATE("web", "running");
    CHECK(served_version(address) == 1);
}

SystemTest(candidates, a_rejection_names_the_port_that_listen_lacks)
{
    const char *address = free_address();
    unsigned other = free_port();
    put_program("app/server", 1, "");
    start_web("command = \"./server %u\"; listen = [\"%s\"]; start_timeout = \"1s\";", other,
              address);
    EVENTUALLY(contains(status_text("web", "last_error"), text(":%u, which listen lacks", other)));
    CHECK_CONTAINS(status_text("web", "last_error"), address);
}

SystemTest(candidates, status_names_a_wrong_port_long_before_the_timeout)
{
    unsigned other = free_port();
    put_program("app/server", 1, "");
    start_web("command = \"./server %u\"; listen = [\"%s\"]; start_timeout = \"1h\";", other,
              free_address());
    EVENTUALLY(contains(status_text("web", "note"), text(":%u, which listen lacks", other)));
}

TestForBothUsers(candidates, only_its_own_word_makes_one_ready)
{
    const char *address = start_server_as(
        privilege, "run=notify,wait:again,notify,say:said-it-again", "ready = \"notify\";");
    put_program("app/real", 2, "");
    write_script("app/server", text("(until [ -e %s ]; do sleep 0.02; done\n"
                                    " systemd-notify --no-block READY=1) &\n"
                                    "exec ./real\n",
                                    sandbox_path("helper")));
    struct job *reload = START_VERB("reload", "web");
    EVENTUALLY(journal_count("v2 run") == 1);
    write_text("again", "");
    EVENTUALLY(contains(MUST("logs", "web"), "said-it-again"));
    THROUGHOUT(200, !job_ended(reload) && served_version(address) == 1);
    write_text("helper", "");
    CHECK(finish_job(reload).status == 0);
    CHECK(served_version(address) == 2);
}

SystemTest(candidates, one_whose_health_reply_reads_like_a_shortage_is_not_tried_again)
{
    const char *address = free_address();
    write_text("app/server.py",
               "import http.server, os\n"
               "class Handler(http.server.BaseHTTPRequestHandler):\n"
               "    def do_GET(self):\n"
               "        self.send_response(503 if os.path.exists('ill') else 200,\n"
               "                           'Resource temporarily unavailable')\n"
               "        self.end_headers()\n"
               "address = ('127.0.0.1', int(os.environ['PORT']))\n"
               "http.server.HTTPServer(address, Handler).serve_forever()\n");
    start_web("command = \"python3 server.py\"; listen = [\"%s\"]; health = \"/\"; "
              "start_timeout = \"3s\";",
              address);
    AWAIT_STATE("web", "running");
    write_text("app/ill", "");
    CHECK_CONTAINS(VERB("reload", "web").err, "503 Resource temporarily unavailable");
    size_t tries = count_events("web", "trying");
    THROUGHOUT(1500, count_events("web", "trying") == tries);
}

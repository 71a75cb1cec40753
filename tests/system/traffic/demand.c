/* `start = "on-demand"` and `idle`. */
#include <unistd.h>

#include "tests/system/traffic/web.h"

static void sleep_and_wake(const char *address, const char *keys)
{
    put_program("app/server", 1, "");
    start_web("command = \"./server\"; listen = [\"%s\"]; start = \"on-demand\"; idle = \"200ms\"; "
              "health = { http = \"/health\"; every = \"30ms\"; }; %s",
              address, keys);
    THROUGHOUT(150, journal_count("v1 start") == 0);
    for (size_t round = 1; round <= 3; round++) {
        CHECK(served_version(address) == 1);
        await_domains(0);
        CHECK(count_events("web", "live") == round);
    }
    put_program("app/server", 2, "");
    THROUGHOUT(150, status_count("web", "domains") == 0);
    MUST("reload", "web");
    CHECK(served_version(address) == 2);
}

SystemTest(demand, a_client_starts_the_app_and_health_checks_do_not_keep_it_awake)
{
    sleep_and_wake(text("%u", free_port()), "");
}

SystemTest(demand, the_same_on_a_unix_socket)
{
    sleep_and_wake(text("unix:%s", sandbox_path("web.sock")), "sockets = \"inherit\";");
}

SystemTest(demand, short_requests_and_an_open_connection_each_keep_it_awake)
{
    const char *address = start_server("", "idle = \"1s\";");
    struct load *load = start_load((struct load_plan){.address = address, .pause = 50});
    THROUGHOUT(1500, journal_count("v1 stop") == 0);
    int held = ask(address, true);
    CHECK(http_receive(held).status == 200);
    finish_flawless_load(load);
    THROUGHOUT(1500, journal_count("v1 stop") == 0);
    close(held);
    await_domains(0);
    CHECK(served_version(address) == 1);
}

SystemTest(demand, a_client_that_comes_as_the_app_falls_asleep_is_answered)
{
    const char *address = free_address();
    put_program("app/server", 1, "stop=20ms,exit:0");
    start_web("command = \"./server\"; listen = [\"%s\"]; start = \"on-demand\"; idle = \"20ms\";",
              address);
    EVENTUALLY(served_version(address) == 1);
    for (millis gap = 15; gap < 60; gap += 8) {
        pause_for(gap);
        CHECK(served_version(address) == 1);
    }
    await_domains(0);
}

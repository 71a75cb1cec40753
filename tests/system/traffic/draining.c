/* The old generation finishes what it has. */
#include <signal.h>
#include <unistd.h>

#include "tests/system/traffic/web.h"

TestForBothUsers(draining, frequent_recycles_cut_no_slow_request)
{
    const char *address =
        start_server_as(privilege, "stop=exit:0", "recycle = { every = \"1s\"; };");
    struct load *quick = start_load((struct load_plan){.address = address, .pause = 5});
    struct load *slow =
        start_load((struct load_plan){.address = address, .path = "/slow/700", .clients = 3});
    EVENTUALLY(count_events("web", "retired") >= 3);
    finish_flawless_load(quick);
    finish_flawless_load(slow);
}

static void queue_on_a_stuck_version_then_swap(enum privilege privilege, const char *keys)
{
    const char *address =
        start_server_as(privilege, "accept=if:stuck,hang",
                        text("drain = \"200ms\"; stop_timeout = \"200ms\"; %s", keys));
    write_text("stuck", "");
    int waiting[100];
    for (size_t i = 0; i < COUNT(waiting); i++)
        waiting[i] = ask(address, false);
    must_deploy(2, "");
    for (size_t i = 0; i < COUNT(waiting); i++)
        CHECK(http_receive(waiting[i]).version == 2);
    await_domains(1);
}

TestForBothUsers(draining, clients_queued_on_a_stuck_version_are_all_answered)
{
    queue_on_a_stuck_version_then_swap(privilege, "");
}

SystemTest(draining, clients_queued_on_a_stuck_version_are_all_answered_under_replace)
{
    queue_on_a_stuck_version_then_swap(AS_IT_IS, "swap = \"replace\";");
}

static void replace_under_load(const char *address)
{
    put_program("app/server", 1, "stop=exit:0");
    start_web("command = \"./server\"; listen = [\"%s\"]; sockets = \"inherit\"; "
              "swap = \"replace\"; health = \"/health\";",
              address);
    AWAIT_STATE("web", "running");
    struct load *load = start_load((struct load_plan){.address = address, .clients = 4});
    for (int version = 2; version <= 4; version++) {
        must_deploy(version, "stop=exit:0");
        EVENTUALLY(load_newest(load) == version);
        CHECK_CONTAINS(read_text("journal"), text("v%d stop\nv%d start\n", version - 1, version));
    }
    CHECK(deploy(5, "start=exit").status == 1);
    await_requests(load, 10);
    CHECK(finish_flawless_load(load).last == 4);
}

SystemTest(draining, replace_loses_no_tcp_client)
{
    replace_under_load(free_address());
}

SystemTest(draining, replace_loses_no_unix_client)
{
    replace_under_load(text("unix:%s", sandbox_path("web.sock")));
}

static void outlive_a_vandal(enum privilege privilege, const char *address)
{
    put_fixture("vandal", "app/server", 1, "");
    make_directory("run");
    give_to(ordinary_user(), "run");
    start_web_as(privilege,
                 "command = \"./server %s\"; listen = [\"%s\"]; sockets = \"inherit\"; "
                 "probation = \"10ms\";",
                 sandbox_path("run/web.sock"), address);
    AWAIT_STATE("web", "running");
    /* From its unlink until molt has heard of it, a path is missing: no load can cross that. */
    struct load *load =
        exists("run/web.sock") ? NULL : start_load((struct load_plan){.address = address});
    for (int version = 2; version <= 10; version++) {
        put_fixture("vandal", "app/server", version, "");
        MUST("reload", "web");
        await_domains(1);
        CHECK(journal_count(text("v%d deaf", version - 1)) == 1);
        EVENTUALLY(served_version(address) == version);
    }
    if (load)
        finish_flawless_load(load);

    await_proven();
    pid_t deaf = page_pid(http_get(address, "/quit"));
    EVENTUALLY(!is_alive(deaf));
    EVENTUALLY(served_version(address) == 10);
}

TestForBothUsers(draining, service_goes_on_when_a_version_shuts_its_listener_down)
{
    outlive_a_vandal(privilege, free_address());
}

TestForBothUsers(draining, service_goes_on_when_a_version_unlinks_its_socket)
{
    outlive_a_vandal(privilege, text("unix:%s", sandbox_path("run/web.sock")));
}

TestForBothUsers(draining, held_connections_stall_no_deploy_and_few_generations_drain)
{
    const char *address = start_server_as(privilege, "stop=exit:0", "drain = \"2m\";");
    int held[8];
    for (int version = 1; version <= (int)COUNT(held); version++) {
        held[version - 1] = ask(address, true);
        CHECK(http_receive(held[version - 1]).version == version);
        must_deploy(version + 1, "stop=exit:0");
        CHECK(status_count("web", "domains") <= 5);
    }
    await_domains(4);
    for (int version = 6; version <= 8; version++) {
        CHECK(http_send(held[version - 1], "/", false));
        CHECK(http_receive(held[version - 1]).version == version);
    }
    await_domains(1);
}

SystemTest(draining, drain_bounds_the_wait_for_an_idle_connection)
{
    const char *address = start_server("stop=exit:0", "drain = \"300ms\";");
    int held = ask(address, true);
    CHECK(http_receive(held).version == 1);
    must_deploy(2, "");
    await_domains(1);
    CHECK(http_receive(held).status == 0);
}

static void kill_supervisors_amid_swaps(const char *address, const char *keys)
{
    put_program("app/server", 1, "");
    start_web("command = \"./server\"; listen = [\"%s\"]; %s", address, keys);
    AWAIT_STATE("web", "running");
    current_molt()->may_be_replaced = true;
    struct load *load = start_load((struct load_plan){.address = address});
    for (int version = 2; version <= 9; version++) {
        pid_t supervisor = supervisor_pid();
        put_program("app/server", version, "");
        struct job *reload = START_VERB("reload", "web");
        pause_for(2 * version);
        send_signal(supervisor, SIGKILL);
        finish_job(reload);
        EVENTUALLY(VERB("reload", "web").status == 0);
        CHECK(served_version(address) == version);
    }
    await_domains(1);
    finish_flawless_load(load);
}

SystemTest(draining, a_supervisor_killed_amid_swaps_costs_no_tcp_request)
{
    kill_supervisors_amid_swaps(text("%u", free_port()), "");
}

SystemTest(draining, a_supervisor_killed_amid_swaps_costs_no_unix_request)
{
    kill_supervisors_amid_swaps(text("unix:%s", sandbox_path("web.sock")),
                                "sockets = \"inherit\";");
}

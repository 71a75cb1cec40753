/* Work on so many apps that it takes many turns of the loop. */
#include <signal.h>

#include "ipc/message.h"
#include "tests/system/processes/apps.h"

static void write_apps(unsigned first, unsigned count, const char *start)
{
    AUTO_BUFFER struct buffer apps = {0};
    for (unsigned i = 0; i < count; i++)
        buffer_format(&apps, "%s{ name = \"a%u\"; " IDLE "}", i ? "," : "", first + i);
    write_config("log_level = \"error\"; defaults = { start = \"%s\"; }; apps = (%s);", start,
                 apps.bytes);
}

static size_t apps_in(struct answer status)
{
    return json_array_size(json_object_get(status.result, "apps"));
}

SystemTest(processes, of_two_large_applies_the_later_one_counts)
{
    write_apps(0, 1, "manual");
    launch_molt((struct molt_plan){0});
    write_apps(0, 3000, "manual");
    struct connection *first = open_connection();
    send_request(first, "apply", "{}");
    EVENTUALLY(status_is("a1", "state", "stopped"));
    write_apps(2990, 20, "manual");
    MUST("apply");
    CHECK(receive_answer(first).code == 0);
    EVENTUALLY(status_count(NULL, "apps") == 20);
    CHECK(status_is(NULL, "apps.0.name", "a2990") && status_is(NULL, "apps.19.name", "a3009"));
}

SystemTest(processes, long_statuses_are_answered_whole_over_an_upgrade)
{
    enum {
        APPS = 2000,
        ASKERS = 20,
    };
    write_apps(0, APPS, "manual");
    launch_molt((struct molt_plan){0})->may_be_replaced = true;
    MUST("apply");
    struct connection *askers[ASKERS], *upgrader = open_connection();
    for (size_t i = 0; i < ASKERS; i++)
        askers[i] = open_connection();
    send_request(upgrader, "upgrade", "{}");
    for (size_t i = 0; i < ASKERS; i++)
        send_request(askers[i], "status", "{}");
    CHECK(receive_answer(upgrader).code == 0);
    for (size_t i = 0; i < ASKERS; i++)
        CHECK(apps_in(receive_answer(askers[i])) == APPS);
}

SystemTest(processes, apps_that_crash_at_once_are_each_restarted_once)
{
    pid_t pids[60];
    write_apps(0, COUNT(pids), "auto");
    launch_molt((struct molt_plan){0});
    for (size_t i = 0; i < COUNT(pids); i++)
        pids[i] = await_running(text("a%zu", i));
    pid_t supervisor = supervisor_pid();
    send_signal(supervisor, SIGSTOP);
    for (size_t i = 0; i < COUNT(pids); i++)
        send_signal(pids[i], SIGKILL);
    send_signal(supervisor, SIGCONT);
    for (size_t i = 0; i < COUNT(pids); i++) {
        await_successor(text("a%zu", i), pids[i]);
        CHECK(status_number(text("a%zu", i), "restarts") == 1);
    }
    CHECK(count_processes("sleep 1000") == COUNT(pids));
}

SystemTest(processes, a_client_that_piles_up_statuses_gets_them_in_order_and_holds_up_nobody)
{
    write_apps(0, 1000, "manual");
    launch_molt((struct molt_plan){0});
    MUST("apply");
    struct connection *hoarder = open_connection();
    AUTO_BUFFER struct buffer requests = {0};
    for (uint64_t id = 1; id <= 500; id++)
        add_request(&requests, id, "status", slice_of(id % 2 ? "{}" : "{\"app\":\"a1\"}"));
    CHECK(stream_send_all(hoarder->fd, requests.bytes, requests.length));
    CHECK(apps_in(rpc("status", "{}")) == 1000);
    for (size_t i = 0; i < 20; i++)
        CHECK(apps_in(receive_answer(hoarder)) == (i % 2 ? 1 : 1000));
    close_connection(hoarder);
}

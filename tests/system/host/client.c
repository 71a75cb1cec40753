/* libmolt as the client of a supervisor that runs by itself. */
#include <molt/client.h>
#include <poll.h>
#include <signal.h>

#include "tests/support/harness.h"

#define CONFIG "apps = ({ name = \"m\"; module = \"app/m.so\"; });"

static molt_client *connect_to_module(void)
{
    put_module("app/m.so", 1, "");
    start_molt(CONFIG);
    molt_client *client = molt_client_connect(NULL, NULL);
    CHECK(client);
    return client;
}

static void check_answer(int code, char **answer, int expected, const char *part)
{
    CHECK_CONTAINS(until_test_ends(*answer), part);
    CHECK(code == expected);
}

SystemTest(host, a_client_gets_results_and_errors)
{
    molt_client *client = connect_to_module();
    char *text;
    check_answer(molt_client_call(client, "m", "echo", "[0.10,\n2]", &text), &text, 0, "[0.10, 2]");
    check_answer(molt_client_call(client, "m", "fail", NULL, &text), &text, MOLT_FAILED, "told to");
    check_answer(molt_client_call(client, "x", "echo", NULL, &text), &text, MOLT_NO_SUCH_APP, "x");
    check_answer(molt_client_call(client, "m", "echo", "{", &text), &text, MOLT_INVALID, "JSON");
    check_answer(molt_client_call(client, NULL, NULL, NULL, &text), &text, MOLT_INVALID, "an app");
    check_answer(molt_client_control(client, "status", NULL, &text), &text, 0, "\"running\"");
    CHECK(molt_client_call(client, "m", "version", NULL, NULL) == 0);
    molt_client_close(client);
}

SystemTest(host, connecting_where_nothing_runs_says_so)
{
    char *error;
    CHECK(!molt_client_connect("nowhere", &error));
    CHECK_CONTAINS(until_test_ends(error),
                   "no supervisor is running in the state directory nowhere");
}

static void count_live(void *count, const char *method, const char *params)
{
    *(int *)count += same_string(method, "event") && contains(params, "\"live\"");
}

SystemTest(host, events_reach_an_observer_through_the_descriptor)
{
    molt_client *client = connect_to_module();
    AWAIT_STATE("m", "running");
    int count = 0;
    molt_client_observe(client, count_live, &count);
    CHECK(molt_client_control(client, "events", NULL, NULL) == 0);
    CHECK(molt_client_wait(client, 0) == 0);
    MUST("recycle", "m");
    while (!count) {
        struct pollfd readable = {.fd = molt_client_fd(client), .events = POLLIN};
        CHECK(poll(&readable, 1, PATIENCE) == 1 && molt_client_wait(client, 0) >= 0);
    }
    stop_molt();
    EVENTUALLY(molt_client_wait(client, -1) == MOLT_NOT_RUNNING);
    CHECK(molt_client_call(client, "m", "version", NULL, NULL) == MOLT_NOT_RUNNING);
    molt_client_close(client);
}

static int answer_seven(void *context, const char *caller, const char *params, char **answer)
{
    (void)context, (void)caller, (void)params;
    *answer = copy_string("7");
    return 0;
}

SystemTest(host, a_created_app_and_a_service_outlast_apply_and_an_upgrade)
{
    molt_client *client = connect_to_module();
    put_module("guest.so", 2, "");
    CHECK(molt_client_create(client, "guest", "{\"module\": \"guest.so\"}", NULL) == 0);
    CHECK(molt_client_offer(client, "seven", answer_seven, NULL, NULL) == 0);
    pid_t pid = domain_pid("guest");
    current_molt()->may_be_replaced = true;
    MUST("upgrade");
    CHECK(same_string(MUST("apply"), "no app changed\n") && domain_pid("guest") == pid);
    char *text;
    check_answer(molt_client_call(client, "host", "seven", NULL, &text), &text, 0, "7");
    check_answer(molt_client_unload(client, "m", &text), &text, MOLT_FAILED, "in the config");
    CHECK(molt_client_unload(client, "guest", NULL) == 0 && !is_alive(pid));
    molt_client_close(client);
}

static int kill_supervisor(void *context, const char *caller, const char *params, char **answer)
{
    (void)context, (void)caller, (void)params, (void)answer;
    pid_t old = supervisor_pid();
    current_molt()->may_be_replaced = true;
    send_signal(old, SIGKILL);
    EVENTUALLY(supervisor_pid() > 0 && supervisor_pid() != old);
    return 0;
}

SystemTest(host, a_killed_supervisor_costs_a_host_only_its_request_in_flight)
{
    molt_client *client = connect_to_module();
    CHECK(molt_client_offer(client, "kill", kill_supervisor, NULL, NULL) == 0);
    CHECK(molt_client_offer(client, "seven", answer_seven, NULL, NULL) == 0);
    char *text;
    check_answer(molt_client_call(client, "host", "kill", NULL, &text), &text, MOLT_OUTCOME_UNKNOWN,
                 "replaced");
    kill_supervisor(NULL, NULL, NULL, NULL);
    check_answer(molt_client_call(client, "host", "seven", NULL, &text), &text, 0, "7");
    molt_client_close(client);
}

SystemTest(host, a_client_with_a_hold_does_not_wait_for_an_answer_that_was_lost)
{
    molt_client *client = connect_to_module();
    CHECK(molt_client_control(client, "hold", "{\"app\":\"m\"}", NULL) == 0);
    CHECK(molt_client_offer(client, "kill", kill_supervisor, NULL, NULL) == 0);
    CHECK(molt_client_call(client, "host", "kill", NULL, NULL) == MOLT_OUTCOME_UNKNOWN);
    CHECK(molt_client_control(client, "release", "{\"app\":\"m\"}", NULL) == 0);
    molt_client_close(client);
}

SystemTest(host, one_client_serves_and_its_callers_learn_when_it_is_silent_or_gone)
{
    molt_client *first = connect_to_module(), *second = molt_client_connect(NULL, NULL);
    CHECK(call_app("host", "seven", NULL).code == RPC_NO_SUCH_APP);
    CHECK(molt_client_offer(first, "seven", answer_seven, NULL, NULL) == 0);
    char *text;
    check_answer(molt_client_offer(second, "seven", answer_seven, NULL, &text), &text, MOLT_FAILED,
                 "another client");

    struct connection *caller = open_connection();
    send_request(caller, "call", "{\"app\":\"host\",\"method\":\"seven\"}");
    send_request(caller, "call", "{\"app\":\"host\",\"method\":\"seven\",\"timeout\":50}");
    CHECK(receive_answer(caller).code == RPC_TIMED_OUT);
    molt_client_close(first);
    CHECK(receive_answer(caller).code == RPC_OUTCOME_UNKNOWN);
    CHECK(molt_client_offer(second, "seven", answer_seven, NULL, NULL) == 0);
    molt_client_close(second);
}

static int echo(void *context, const char *caller, const char *params, char **answer)
{
    (void)caller;
    ++*(int *)context;
    *answer = copy_string(params);
    return 0;
}

SystemTest(host, large_calls_that_pile_up_do_not_deadlock_the_host)
{
    molt_client *client = connect_to_module();
    int served = 0;
    CHECK(molt_client_offer(client, "echo", echo, &served, NULL) == 0);
    const char *call = text("{\"app\":\"host\",\"method\":\"echo\",\"params\":\"%02000000d\"}", 1);
    struct connection *callers[4];
    for (size_t i = 0; i < COUNT(callers); i++)
        send_request(callers[i] = open_connection(), "call", call);
    while (served < (int)COUNT(callers))
        CHECK(molt_client_wait(client, PATIENCE) > 0);
    for (size_t i = 0; i < COUNT(callers); i++)
        CHECK(json_string_length(receive_answer(callers[i]).result) == 2000000);
    molt_client_close(client);
}

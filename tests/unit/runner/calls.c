#include <molt/module.h>
#include <poll.h>
#include <string.h>

#include "tests/unit/runner/stage.h"

static void say_resumed(void)
{
    static const char line[] = "\n{\"jsonrpc\":\"2.0\",\"method\":\"resumed\"}\n";
    stream_send_all(requests.fd, line, strlen(line));
}

SystemTest(calls, an_answer_may_come_later_from_another_thread)
{
    start_fixture("puppet.so", "");
    send_call("keep", "[0.10]");
    for (int i = 0; i < 20; i++)
        CHECK(call("echo", "2").code == 0);
    CHECK_CONTAINS(call("release", NULL).line, "\"id\":3,\"result\":[0.10]");
    CHECK(receive_answer(&orders).code == 0);
}

SystemTest(calls, misuse_is_an_error_and_each_call_still_ends_once)
{
    start_fixture("puppet.so", "");
    CHECK(call("twice", NULL).code == 0);
    CHECK_CONTAINS(call("invalid", NULL).message, "reply is not JSON: expected a quoted name");
    CHECK(call("huge", NULL).code == RPC_LIMIT);
    CHECK_CONTAINS(call("absent", NULL).message, "m has no method \"absent\"");
    CHECK(journal_count(text("v1 twice %d", MOLT_ANSWERED)));
    CHECK(journal_count(text("v1 invalid %d", MOLT_INVALID)));
    CHECK(journal_count(text("v1 huge %d", MOLT_LIMIT)));

    send_call("keep", "1");
    CHECK(call("release", NULL).code == 0 && receive_answer(&orders).code == 0);
    for (int i = 0; i < 20; i++)
        CHECK_CONTAINS(call("release", NULL).line, "\"result\":null");
    CHECK(journal_count(text("v1 late %d", MOLT_ANSWERED)) == 20);
}

SystemTest(calls, each_thread_gets_its_own_answer)
{
    start_fixture("puppet.so", "");
    send_call("crowd", NULL);
    AUTO_JSON json_t *data = json_object();
    for (int i = 0; i < 8 * 50 * 2; i++) {
        json_t *request = next_request(), *value = json_at(request, "params.value");
        const char *key = json_string_value(json_at(request, "params.key"));
        if (value)
            json_object_set(data, key, value);
        answer_request(request, text("{\"value\":%s}", json_shown(json_object_get(data, key))));
    }
    CHECK(json_integer_value(receive_answer(&orders).result) == 400);
}

SystemTest(calls, after_a_new_supervisor_data_is_asked_again_and_a_call_is_not)
{
    start_fixture("puppet.so", "");
    send_call("get", "{\"key\":\"k\"}");
    json_t *lost = next_request();
    say_resumed();
    json_t *again = next_request();
    answer_request(lost, "{\"value\":1}");
    answer_request(again, "{\"value\":2}");
    CHECK(json_integer_value(receive_answer(&orders).result) == 2);

    send_call("ask", "{\"app\":\"other\",\"method\":\"pay\"}");
    next_request();
    say_resumed();
    CHECK(integer_member(receive_answer(&orders).result, "code") == MOLT_OUTCOME_UNKNOWN);
    CHECK(poll(&(struct pollfd){.fd = requests.fd, .events = POLLIN}, 1, 0) == 0);
}

SystemTest(calls, a_waiting_method_lets_in_only_calls_from_domains)
{
    start_fixture("puppet.so", "");
    send_call("ask", "{\"app\":\"other\",\"domain\":5,\"method\":\"m\",\"params\":[1]}");
    json_t *request = next_request();
    CHECK(json_equal(
        json_at(request, "params"),
        json_parsed("{\"app\":\"other\",\"method\":\"m\",\"domain\":5,\"params\":[1]}")));
    send_call("echo", "\"outside\"");
    CHECK_CONTAINS(order("call", "{\"method\":\"echo\",\"params\":\"in\",\"from\":\"other\"}").line,
                   "\"in\"");
    answer_request(request, "\"done\"");
    CHECK_CONTAINS(receive_answer(&orders).line, "\"done\"");
    CHECK_CONTAINS(receive_answer(&orders).line, "\"outside\"");
}

SystemTest(calls, a_large_request_does_not_keep_a_large_answer_unread)
{
    start_fixture("puppet.so", "");
    const char *large = text("\"%02000000d\"", 1);
    send_call("ask", "{\"app\":\"other\",\"method\":\"m\"}");
    json_t *outer = next_request();
    send_request(
        &orders, "call",
        text("{\"method\":\"set\",\"from\":\"other\",\"params\":{\"key\":\"k\",\"value\":%s}}",
             large));
    CHECK(poll(&(struct pollfd){.fd = requests.fd, .events = POLLIN}, 1, PATIENCE) == 1);
    answer_request(outer, large);
    answer_request(next_request(), "null");
    CHECK(receive_answer(&orders).code == 0);
    CHECK(contains(receive_answer(&orders).line, large));
}

SystemTest(calls, a_wait_ends_when_the_supervisor_goes)
{
    start_fixture("puppet.so", "");
    send_call("set", "{\"key\":\"k\",\"value\":1}");
    next_request();
    close_connection(&requests);
    CHECK(json_integer_value(receive_answer(&orders).result) == MOLT_NOT_RUNNING);
}

SystemTest(calls, a_notification_reaches_the_event_hook)
{
    start_fixture("puppet.so", "");
    say_resumed();
    EVENTUALLY(journal_count("v1 notified {\"jsonrpc\":\"2.0\",\"method\":\"resumed\"}"));
}

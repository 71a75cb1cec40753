#include "tests/system/modules/puppets.h"

SystemTest(between, a_domain_reaches_only_what_its_settings_allow)
{
    START_APPS(puppet("a", "may_call = \"b\";"), puppet("b", "data = { secret = 1; };"),
               puppet("c", "control = \"read\";"));
    CHECK(json_integer_value(have_ask("a", "{\"app\":\"b\",\"method\":\"count\"}").result) == 1);
    CHECK_CONTAINS(have_ask("a", "{\"app\":\"c\",\"method\":\"count\"}").message,
                   "\"c\" is not in the may_call of \"a\"");
    CHECK_CONTAINS(have_ask("b", "{\"method\":\"status\"}").message, "\"b\" needs control");
    CHECK(have_ask("b", "{\"app\":\"a\",\"method\":\"count\"}").code == MOLT_DENIED);
    const char *peek = "{\"method\":\"data.get\",\"params\":{\"app\":\"b\",\"key\":\"secret\"}}";
    CHECK(have_ask("a", "%s", peek).code == MOLT_DENIED);
    CHECK(have_ask("c", "%s", peek).code == MOLT_DENIED);
    CHECK(have_ask("a", "{\"method\":\"status\"}").code == MOLT_DENIED);
    CHECK(have_ask("c", "{\"method\":\"status\"}").code == 0);
    CHECK(have_ask("c", "{\"method\":\"stop\",\"params\":{\"app\":\"a\"}}").code == MOLT_DENIED);
}

/* Has `app` call `other`, which calls back. */
static struct load *bounce(const char *app, const char *other)
{
    const char *params = text("{\"app\":\"%s\",\"method\":\"ask\",\"params\":"
                              "{\"app\":\"%s\",\"method\":\"count\"}}",
                              other, app);
    return start_load((struct load_plan){.app = app, .method = "ask", .params = params});
}

SystemTest(between, apps_that_call_each_other_do_not_deadlock)
{
    START_APPS(puppet("a", "may_call = \"b\";"), puppet("b", "may_call = \"a\";"));
    struct load *loads[] = {bounce("a", "b"), bounce("b", "a")};
    await_requests(loads[0], 100);
    size_t answered = finish_flawless_load(loads[0]).answered;
    finish_flawless_load(loads[1]);
    CHECK(call_number("a", "count") == (long)answered + 1);
}

/* Its `ask` waits for the file "go". */
static const char *hesitant(const char *name, const char *keys)
{
    const char *entry = puppet(name, text("drain = \"1h\"; %s", keys));
    put_fixture("puppet.so", text("%s/m.so", name), 1, "ask=wait:go");
    return entry;
}

static struct connection *ask_while_draining(const char *app, const char *request)
{
    struct connection *connection = open_connection();
    send_request(connection, "call",
                 text("{\"app\":\"%s\",\"method\":\"ask\",\"params\":%s}", app, request));
    send_request(connection, "recycle", text("{\"app\":\"%s\"}", app));
    EVENTUALLY(contains(json_shown(inspected(app, "domains")), "draining"));
    return connection;
}

static void check_outcome(struct connection *connection, const char *outcome)
{
    CHECK(json_equal(receive_answer(connection).result, json_parsed(outcome)));
    CHECK(receive_answer(connection).code == 0);
    close_connection(connection);
}

SystemTest(between, a_call_back_reaches_the_domain_that_a_swap_waits_for)
{
    START_APPS(hesitant("a", "may_call = \"b\";"), puppet("b", "may_call = \"a\";"));
    CHECK(call_number("a", "count") == 1);
    struct connection *connection = ask_while_draining(
        "a", "{\"app\":\"b\",\"method\":\"ask\",\"params\":{\"app\":\"a\",\"method\":\"count\"}}");
    write_text("go", "");
    check_outcome(connection, "{\"code\":0,\"answer\":{\"code\":0,\"answer\":2}}");
}

SystemTest(between, apps_that_call_each_other_can_be_swapped_at_once)
{
    START_APPS(hesitant("a", "may_call = \"b\";"), hesitant("b", "may_call = \"a\";"));
    struct connection *a = ask_while_draining("a", "{\"app\":\"b\",\"method\":\"count\"}");
    struct connection *b = ask_while_draining("b", "{\"app\":\"a\",\"method\":\"count\"}");
    write_text("go", "");
    check_outcome(a, "{\"code\":0,\"answer\":1}");
    check_outcome(b, "{\"code\":0,\"answer\":1}");
}

SystemTest(between, a_may_call_that_names_no_app_is_warned_of)
{
    START_APPS(puppet("web", "may_call = [\"stoer\", \"host\", \"store\"];"), puppet("store", ""));
    EVENTUALLY(contains(molt_output(), "there is no app \"stoer\"; did you mean \"store\"?"));
    CHECK(occurrences(molt_output(), "may_call") == 1);
}

SystemTest(between, a_call_may_name_one_domain)
{
    START_APPS(puppet("a", "may_call = \"b\";"), puppet("b", "instances = 2;"));
    long id = status_number("b", "domains.1.id");
    const char *request = text("{\"app\":\"b\",\"domain\":%ld,\"method\":\"identity\"}", id);
    for (int i = 0; i < 3; i++)
        CHECK(integer_member(have_ask("a", "%s", request).result, "id") == id);
    MUST("recycle", "b");
    CHECK_CONTAINS(have_ask("a", "%s", request).message, "has unloaded");
}

SystemTest(between, a_command_in_python_serves_methods)
{
    copy_file(SOURCE_DIRECTORY "/plugins/adder.py", "py/adder.py");
    START_APPS(puppet("a", "may_call = \"adder\";"),
               "name = \"adder\"; source = \"py\"; command = \"python3 adder.py\"; methods = true;"
               "ready = \"1ms\";",
               "name = \"plain\"; command = \"sleep 1000\"; ready = \"1ms\";");
    cr_assert_str_eq(MUST("call", "adder", "add", "[1, 2]"), "3\n");
    CHECK_CONTAINS(call_app("adder", "add", "7").message, "TypeError");
    CHECK_CONTAINS(call_app("plain", "add", NULL).message, "methods = true");
    kill_supervisor();
    MUST("recycle", "adder");
    CHECK(json_integer_value(
              have_ask("a", "{\"app\":\"adder\",\"method\":\"add\",\"params\":[3,4]}").result) ==
          7);
    CHECK(!contains(molt_output(), "did not stop"));
}

SystemTest(between, a_commands_sockets_follow_its_listeners)
{
    write_script("ask", "echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"data.get\"}' >&5\n"
                        "head -n 1 <&5 >\"$TEST_SANDBOX/answer\"\nexec \"$1\"");
    START_APPS(
        text("name = \"c\"; command = [\"./ask\", \"%s\"]; methods = true; data = { k = 9; };"
             "listen = \"%s\"; sockets = \"inherit\";",
             fixture("general"), free_address()));
    CHECK_CONTAINS(read_text("answer"), "{\"k\":9}");
    cr_assert_str_eq(process_variable(domain_pid("c"), "MOLT_ORDERS_FD"), "4");
}

#include <string.h>

#include "tests/system/modules/puppets.h"

/* Has "first" open a counter in "home". Gives the handle as JSON. */
static const char *open_counter(void)
{
    START_APPS(puppet("home", ""), puppet("first", "may_call = [\"home\", \"second\"];"),
               puppet("second", ""));
    return json_shown(have_ask("first", "{\"app\":\"home\",\"method\":\"open\"}").result);
}

static struct answer next(const char *app, const char *handle)
{
    return have_ask(app, "{\"handle\":%s,\"method\":\"next\"}", handle);
}

static void pass_on(const char *handle)
{
    CHECK(have_ask("first", "{\"app\":\"second\",\"method\":\"echo\",\"params\":{\"a\":[%s]}}",
                   handle)
              .code == 0);
}

SystemTest(handles, a_handle_passes_on_runs_at_home_and_goes_with_its_last_holder)
{
    const char *handle = open_counter();
    CHECK(json_integer_value(next("first", handle).result) == 1);
    pass_on(handle);
    CHECK(json_integer_value(next("second", handle).result) == 2);
    CHECK(inspected_number("home", "domains.0.handles.issued") == 1);
    CHECK(inspected_number("second", "domains.0.handles.held") == 1);

    CHECK(call_app("first", "drop", handle).code == 0);
    CHECK(next("first", handle).code == MOLT_DENIED);
    CHECK(json_integer_value(next("second", handle).result) == 3);
    MUST("stop", "second");
    EVENTUALLY(journal_count("v1 released 3") == 1);
    CHECK(inspected_number("home", "domains.0.handles.issued") == 0);
}

SystemTest(handles, knowing_or_guessing_a_handle_is_not_holding_it)
{
    const char *handle = open_counter();
    CHECK(next("second", handle).code == MOLT_DENIED);
    CHECK(next("first", text("%.*s0000\"", (int)strlen(handle) - 5, handle)).code == MOLT_DENIED);
    CHECK(next("first", "\"words\"").code == MOLT_INVALID);
    CHECK(
        have_ask(
            "first",
            "{\"method\":\"call\",\"params\":{\"app\":\"home\",\"handle\":%s,\"method\":\"next\"}}",
            handle)
            .code == MOLT_INVALID);
    CHECK(have_ask("first", "{\"handle\":%s,\"method\":\"count\"}", handle).code ==
          MOLT_NO_SUCH_METHOD);
}

SystemTest(handles, a_handle_fails_clearly_once_its_domain_has_unloaded)
{
    const char *handle = open_counter();
    MUST("recycle", "home");
    CHECK(journal_count("v1 released 0") == 1);
    CHECK_CONTAINS(next("first", handle).message, "has unloaded");
    CHECK(inspected_number("first", "domains.0.handles.held") == 0);
}

SystemTest(handles, a_connection_holds_its_handles_until_it_closes)
{
    START_APPS(puppet("home", ""));
    struct connection *connection = open_connection();
    send_request(connection, "call", "{\"app\":\"home\",\"method\":\"open\"}");
    const char *handle = json_shown(receive_answer(connection).result);
    upgrade_supervisor();
    send_request(connection, "call", text("{\"handle\":%s,\"method\":\"next\"}", handle));
    CHECK(json_integer_value(receive_answer(connection).result) == 1);
    close_connection(connection);
    EVENTUALLY(journal_count("v1 released 1"));
}

SystemTest(handles, a_killed_supervisor_costs_only_the_handles_of_connections)
{
    const char *handle = open_counter();
    struct connection *connection = open_connection();
    send_request(connection, "call", "{\"app\":\"home\",\"method\":\"open\"}");
    CHECK(receive_answer(connection).code == 0);
    kill_supervisor();
    EVENTUALLY(journal_count("v1 released 0") == 1);
    CHECK(json_integer_value(next("first", handle).result) == 1);
    MUST("stop", "first");
    EVENTUALLY(journal_count("v1 released 1"));
    close_connection(connection);
}

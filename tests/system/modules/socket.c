#include <string.h>
#include <sys/stat.h>

#include "tests/system/modules/puppets.h"

static struct answer say(struct connection *connection, const char *bytes)
{
    stream_send_all(connection->fd, bytes, strlen(bytes));
    return receive_answer(connection);
}

static const char *long_number(size_t digits)
{
    return memset(until_test_ends(allocate(digits + 1, 1)), '1', digits);
}

SystemTest(socket, bad_lines_get_errors_and_the_connection_goes_on)
{
    START_APPS(puppet("m", ""));
    struct connection *connection = open_connection();
    CHECK_CONTAINS(say(connection, "{\"id\": 1,]\n").message, "not JSON");
    CHECK(say(connection, "\"\xff\"\n").code == RPC_PARSE_ERROR);
    CHECK(say(connection, "[]\n").code == RPC_INVALID_REQUEST);
    CHECK(say(connection, text("%s\n", long_number(MESSAGE_LIMIT + 1))).code == RPC_LIMIT);
    send_request(connection, "call", "{\"app\":\"m\",\"method\":7}");
    CHECK(receive_answer(connection).code == RPC_INVALID_PARAMS);
    send_request(connection, "call", "{\"method\":\"echo\"}");
    CHECK(receive_answer(connection).code == RPC_INVALID_PARAMS);
    send_request(connection, "call", "{\"app\":\"m\",\"method\":\"echo\",\"params\":[0.10,1e999]}");
    CHECK_CONTAINS(receive_line(connection), "\"result\":[0.10,1e999]");
    CHECK(status_number("m", "restarts") == 0);
}

SystemTest(socket, a_large_value_arrives_whole)
{
    START_APPS(puppet("m", ""));
    const char *value = text("\"%s\"", long_number(MESSAGE_LIMIT - 2048));
    CHECK(contains(call_app("m", "echo", value).line, value));
}

SystemTest(socket, another_user_is_refused_even_if_the_file_lets_them_in)
{
    skip_unless_root();
    sandbox_share();
    launch_molt((struct molt_plan){.config = config_of(WORDS(puppet("m", ""))),
                                   .program = install_molt("prefix")});
    CHECK(chmod("state", 0755) == 0 && chmod("state/control.sock", 0666) == 0);
    struct outcome outcome =
        finish_job(start_verb((struct launch){.user = "nobody"}, WORDS("call", "m", "count")));
    CHECK(outcome.status != 0);
    CHECK_CONTAINS(outcome.err, "permission denied");
    CHECK(call_number("m", "count") == 1);
}

SystemTest(socket, an_answer_after_the_caller_left_is_an_error_for_the_module)
{
    START_APPS(puppet("m", ""));
    CHECK(rpc("call", "{\"app\":\"m\",\"method\":\"keep\",\"timeout\":1}").code == RPC_TIMED_OUT);
    CHECK(call_app("m", "release", NULL).code == 0);

    struct connection *connection = open_connection();
    send_request(connection, "call", "{\"app\":\"m\",\"method\":\"keep\"}");
    EVENTUALLY(journal_count("v1 keep") == 2);
    close_connection(connection);
    AWAIT_STATE("m", "running");
    CHECK(call_app("m", "release", NULL).code == 0);
    CHECK(journal_count(text("v1 late %d", MOLT_ANSWERED)) == 2);
}

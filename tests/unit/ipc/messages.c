#include <criterion/criterion.h>
#include <string.h>

#include "ipc/message.h"

Test(messages, values_pass_as_they_were_written_on_one_line)
{
    AUTO_BUFFER struct buffer line = {0};
    add_request(&line, 42, "say \"hi\"", slice_of("[0.10,\r\n1180591620717411303424]"));
    add_request(&line, 0, "note", slice_of(NULL));
    add_result(&line, slice_of("\"x\""), slice_of(NULL));
    cr_assert_str_eq(line.bytes, "{\"jsonrpc\":\"2.0\",\"id\":42,\"method\":\"say \\\"hi\\\"\","
                                 "\"params\":[0.10,  1180591620717411303424]}\n"
                                 "{\"jsonrpc\":\"2.0\",\"method\":\"note\"}\n"
                                 "{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"result\":null}\n");
}

Test(messages, an_error_survives_the_trip)
{
    AUTO_BUFFER struct buffer line = {0};
    add_error(&line, slice_of("7"), RPC_DENIED, "two\nlines \xff");
    struct message message;
    AUTO_FREE char *error = NULL;
    cr_assert_eq(message_parse(slice_of(line.bytes), &message, &error), 0);
    int code;
    AUTO_FREE char *text = message_error(&message, &code);
    cr_assert_eq(code, RPC_DENIED);
    cr_assert_str_eq(text, "two\nlines \xef\xbf\xbd");
}

Test(messages, a_shapeless_error_is_still_a_failure)
{
    int code;
    AUTO_FREE char *text =
        message_error(&(struct message){.error = slice_of("{\"code\":0}")}, &code);
    cr_assert_eq(code, RPC_FAILED);
    cr_assert_str_eq(text, "{\"code\":0}");
}

Test(messages, a_bad_one_gets_its_code_and_keeps_its_id)
{
    static const struct {
        const char *line, *says;
        int code;
        bool has_id;
    } cases[] = {
        {"{\"id\":1,", "not JSON", RPC_PARSE_ERROR, false},
        {"[]", "batches", RPC_INVALID_REQUEST, false},
        {"7", "an object", RPC_INVALID_REQUEST, false},
        {"{\"id\":1,\"method\":\"m\"}", "\"jsonrpc\"", RPC_INVALID_REQUEST, true},
        {"{\"jsonrpc\":\"2.0\",\"id\":1}", "\"method\"", RPC_INVALID_REQUEST, true},
        {"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":2}", "a string", RPC_INVALID_REQUEST, true},
        {"{\"jsonrpc\":\"2.0\",\"id\":[],\"method\":\"m\"}", "\"id\"", RPC_INVALID_REQUEST, false},
        {"{\"jsonrpc\":\"2.0\",\"result\":1}", "\"id\"", RPC_INVALID_REQUEST, false},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct message message;
        AUTO_FREE char *error = NULL;
        cr_assert_eq(message_parse(slice_of(cases[i].line), &message, &error), cases[i].code);
        cr_assert(strstr(error, cases[i].says), "%s", error);
        cr_assert_eq(message.id.bytes != NULL, cases[i].has_id, "%s", cases[i].line);
    }
}

#include "ipc/message.h"

#include <string.h>

#include "base/text.h"
#include "ipc/scan.h"

static bool is_id(struct slice value)
{
    return !value.bytes || !strchr("{[tf", value.bytes[0]);
}

static const char *shape_problem(const struct message *message, struct slice version)
{
    if (!value_is(version, "2.0"))
        return "\"jsonrpc\" must be \"2.0\"";
    int kinds = !!message->method.bytes + !!message->result.bytes + !!message->error.bytes;
    if (kinds != 1)
        return "a message needs exactly one of \"method\", \"result\" and \"error\"";
    if (message->method.bytes)
        return message->method.bytes[0] == '"' ? NULL : "\"method\" must be a string";
    return message->id.bytes ? NULL : "a response needs an \"id\"";
}

int message_parse(struct slice line, struct message *message, char **error)
{
    static const char *const names[] = {"jsonrpc", "id", "method", "params", "result", "error"};
    struct slice values[COUNT(names)];
    *message = (struct message){0};
    if (!scan_value(line, names, values, COUNT(names), error)) {
        set_error(error, "not JSON: %s", *error);
        return RPC_PARSE_ERROR;
    }
    const char *problem;
    if (first_character(line) == '[') {
        problem = "batches are not supported";
    } else if (first_character(line) != '{') {
        problem = "a message must be an object";
    } else if (!is_id(values[1])) {
        problem = "\"id\" must be a number or a string";
    } else {
        *message = (struct message){values[1], values[2], values[3], values[4], values[5]};
        problem = shape_problem(message, values[0]);
    }
    if (!problem)
        return 0;
    set_error(error, "%s", problem);
    return RPC_INVALID_REQUEST;
}

char *message_error(const struct message *message, int *code)
{
    static const char *const names[] = {"code", "message"};
    struct slice values[COUNT(names)];
    value_members(message->error, names, values, COUNT(names));
    int64_t number;
    bool usable = value_integer(values[0], &number) && number && number == (int)number;
    *code = usable ? (int)number : RPC_FAILED;
    char *text = value_string(values[1]);
    return text ? text : copy_bytes(message->error.bytes, message->error.length);
}

static void add_member(struct buffer *out, const char *opening, struct slice value)
{
    buffer_add_string(out, opening);
    add_value(out, value.bytes ? value : slice_of("null"));
}

/* Makes room at once for the envelope and `content` bytes, so that a line is not moved as it grows.
 */
static void begin_line(struct buffer *out, size_t content)
{
    static const char opening[] = "{\"jsonrpc\":\"2.0\"";
    memcpy(buffer_reserve(out, content + 100), opening, sizeof opening);
    buffer_grew(out, strlen(opening));
}

void add_request(struct buffer *out, uint64_t id, const char *method, struct slice params)
{
    begin_line(out, params.length);
    if (id) {
        buffer_add_string(out, ",\"id\":");
        add_number(out, id);
    }
    buffer_add_string(out, ",\"method\":");
    add_json_string(out, method, strlen(method));
    if (params.bytes)
        add_member(out, ",\"params\":", params);
    buffer_add_string(out, "}\n");
}

void add_result(struct buffer *out, struct slice id, struct slice result)
{
    begin_line(out, result.length);
    add_member(out, ",\"id\":", id);
    add_member(out, ",\"result\":", result);
    buffer_add_string(out, "}\n");
}

void add_error(struct buffer *out, struct slice id, int code, const char *text)
{
    begin_line(out, strlen(text));
    add_member(out, ",\"id\":", id);
    buffer_format(out, ",\"error\":{\"code\":%d,\"message\":", code);
    add_json_string(out, text, strlen(text));
    buffer_add_string(out, "}}\n");
}

#include "ipc/message.h"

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
    if (!value_scan(line, names, values, COUNT(names), error)) {
        set_error(error, "not JSON: %s", *error);
        return RPC_PARSE_ERROR;
    }
    const char *problem;
    char first = line.bytes[strspn(line.bytes, " \t\r\n")];
    if (first == '[') {
        problem = "batches are not supported";
    } else if (first != '{') {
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
    int64_t number;
    bool usable = value_integer(value_member(message->error, "code"), &number) && number &&
                  number == (int)number;
    *code = usable ? (int)number : RPC_FAILED;
    char *text = value_string(value_member(message->error, "message"));
    return text ? text : copy_bytes(message->error.bytes, message->error.length);
}

static void open_message(struct buffer *out)
{
    /* What precedes it is an earlier line, so it takes no comma. */
    buffer_add_string(out, "{");
    add_text_member(out, "jsonrpc", "2.0");
}

static void close_message(struct buffer *out)
{
    close_object(out);
    buffer_add_string(out, "\n");
}

static struct slice or_null(struct slice value)
{
    return value.bytes ? value : slice_of("null");
}

void add_request(struct buffer *out, uint64_t id, const char *method, struct slice params)
{
    open_message(out);
    if (id)
        add_id_member(out, "id", id);
    add_text_member(out, "method", method);
    add_value_member(out, "params", params);
    close_message(out);
}

void add_result(struct buffer *out, struct slice id, struct slice result)
{
    open_message(out);
    add_value_member(out, "id", or_null(id));
    add_value_member(out, "result", or_null(result));
    close_message(out);
}

void add_error(struct buffer *out, struct slice id, int code, const char *text)
{
    open_message(out);
    add_value_member(out, "id", or_null(id));
    open_object(out, "error");
    add_number_member(out, "code", code);
    add_text_member(out, "message", text);
    close_object(out);
    close_message(out);
}

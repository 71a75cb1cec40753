#include "tests/support/rpc.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/http.h"
#include "tests/support/status.h"

bool try_connection(struct connection *connection, const char *state)
{
    AUTO_FREE char *path = format("%s/control.sock", state);
    *connection = (struct connection){.fd = patient_socket(AF_UNIX)};
    if (connect_path(connection->fd, path))
        return true;
    close_at(&connection->fd);
    return false;
}

bool try_receive(struct connection *connection, struct slice *line)
{
    while (reader_next(&connection->reader, line) != LINE_READY)
        if (TEMP_FAILURE_RETRY(reader_fill(&connection->reader, connection->fd, false)) <= 0)
            return false;
    return true;
}

struct connection *open_connection(void)
{
    struct connection *connection = until_test_ends(NEW(struct connection));
    CHECK_SAYING(try_connection(connection, getenv("MOLT_STATE_DIR")), "cannot connect: %s",
                 strerror(errno));
    return connection;
}

void close_connection(struct connection *connection)
{
    close_at(&connection->fd);
    reader_free(&connection->reader);
}

/* A failure to send shows as a missing answer. */
void send_request(struct connection *connection, const char *method, const char *params)
{
    AUTO_BUFFER struct buffer request = {0};
    add_request(&request, ++connection->last_id, method, slice_of(params));
    stream_send_all(connection->fd, request.bytes, request.length);
}

const char *receive_line(struct connection *connection)
{
    struct slice line;
    return try_receive(connection, &line) ? until_test_ends(copy_bytes(line.bytes, line.length))
                                          : NULL;
}

struct answer receive_answer(struct connection *connection)
{
    for (const char *line; (line = receive_line(connection));) {
        json_t *message = json_parsed(line), *error = json_at(message, "error");
        if (error)
            return (struct answer){.code = (int)integer_member(error, "code"),
                                   .message = string_member(error, "message"),
                                   .line = line};
        if (!json_at(message, "method"))
            return (struct answer){
                .message = "", .result = json_at(message, "result"), .line = line};
    }
    return (struct answer){.code = NO_ANSWER, .message = "no answer", .line = ""};
}

struct answer rpc(const char *method, const char *params, ...)
{
    struct connection connection;
    if (!try_connection(&connection, getenv("MOLT_STATE_DIR")))
        return (struct answer){.code = NO_ANSWER, .message = "no connection", .line = ""};
    va_list arguments;
    va_start(arguments, params);
    AUTO_FREE char *filled = format_list(params, arguments);
    va_end(arguments);
    send_request(&connection, method, filled);
    struct answer answer = receive_answer(&connection);
    close_connection(&connection);
    return answer;
}

struct answer call_app(const char *app, const char *method, const char *params)
{
    return rpc("call", "{\"app\":\"%s\",\"method\":\"%s\"%s%s}", app, method,
               params ? ",\"params\":" : "", params ? params : "");
}

long call_number(const char *app, const char *method)
{
    json_t *result = call_app(app, method, NULL).result;
    return json_is_integer(result) ? (long)json_integer_value(result) : -1;
}

#include "ipc/client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "base/text.h"

bool client_connect(struct rpc_client *client, const char *state_directory)
{
    AUTO_FREE char *path = format("%s/control.sock", state_directory);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || !connect_path(fd, path))
        return false;
    client->fd = take_fd(&fd);
    return true;
}

void client_close(struct rpc_client *client)
{
    close_at(&client->fd);
    reader_free(&client->reader);
}

bool means_no_supervisor(int cause)
{
    return cause == ENOENT || cause == ECONNREFUSED || cause == ENOTDIR;
}

static bool fill(struct rpc_client *client, char **error)
{
    ssize_t got = reader_fill(&client->reader, client->fd, false);
    if (got == 0 || (got < 0 && errno == ECONNRESET))
        return FAIL(error, "the supervisor closed the connection");
    if (got < 0 && errno != EINTR)
        return FAIL(error, "cannot read from the supervisor: %s", strerror(errno));
    return true;
}

static bool parse(enum line_status status, struct slice line, struct message *message, char **error)
{
    if (status == LINE_TOO_LONG)
        return FAIL(error, "the supervisor sent more than %d MiB at once", MESSAGE_LIMIT >> 20);
    AUTO_FREE char *cause = NULL;
    if (message_parse(line, message, &cause) != 0)
        return FAIL(error, "the supervisor sent something that is no message: %s", cause);
    return true;
}

int client_receive_within(struct rpc_client *client, int wait_ms, struct message *message,
                          char **error)
{
    struct slice line = {0};
    enum line_status status;
    while ((status = reader_next(&client->reader, &line)) == LINE_NONE) {
        struct pollfd readable = {.fd = client->fd, .events = POLLIN};
        if (wait_ms >= 0 && poll(&readable, 1, wait_ms) <= 0)
            return 0;
        if (!fill(client, error))
            return -1;
    }
    return parse(status, line, message, error) ? 1 : -1;
}

bool client_receive(struct rpc_client *client, struct message *message, char **error)
{
    return client_receive_within(client, -1, message, error) > 0;
}

bool response_answers(const struct message *response, uint64_t id)
{
    int64_t answered;
    return !value_integer(response->id, &answered) || (uint64_t)answered == id;
}

/* The supervisor stops reading from a client that is far behind, so this reads as it waits. */
bool client_write(struct rpc_client *client, const struct buffer *lines)
{
    for (size_t done = 0; done < lines->length;) {
        ssize_t put = send(client->fd, lines->bytes + done, lines->length - done,
                           MSG_DONTWAIT | MSG_NOSIGNAL);
        if (put >= 0) {
            done += (size_t)put;
            continue;
        }
        if (errno != EAGAIN)
            return false;
        struct pollfd ready = {.fd = client->fd, .events = POLLIN | POLLOUT};
        if (poll(&ready, 1, -1) > 0 && ready.revents == POLLIN &&
            reader_fill(&client->reader, client->fd, false) <= 0) {
            errno = EPIPE;
            return false;
        }
    }
    return true;
}

int client_send(struct rpc_client *client, const char *method, struct slice params, char **error)
{
    AUTO_BUFFER struct buffer request = {0};
    add_request(&request, ++client->last_id, method, params);
    if (request.length > MESSAGE_LIMIT) {
        set_error(error, "the request is larger than the limit of %d MiB", MESSAGE_LIMIT >> 20);
        return RPC_LIMIT;
    }
    /* A supervisor that hung up may have said why, so that is read like any answer. */
    if (client_write(client, &request) || errno == EPIPE || errno == ECONNRESET)
        return 0;
    set_error(error, "cannot write to the supervisor: %s", strerror(errno));
    return RPC_FAILED;
}

int response_result(const struct message *response, struct slice *result, char **error)
{
    *result = response->result;
    if (!response->error.bytes)
        return 0;
    int code;
    AUTO_FREE char *text = message_error(response, &code);
    set_error(error, "%s", text);
    return code ? code : RPC_FAILED;
}

int client_ask(struct rpc_client *client, const char *method, struct slice params,
               struct slice *result, char **error)
{
    int code = client_send(client, method, params, error);
    if (code)
        return code;
    AUTO_FREE char *cause = NULL;
    for (struct message message; client_receive(client, &message, &cause);) {
        if (!message.method.bytes && response_answers(&message, client->last_id))
            return response_result(&message, result, error);
        if (value_is(message.method, "resumed")) {
            set_error(&cause, "the supervisor was replaced");
            break;
        }
        if (message.method.bytes && client->heard)
            client->heard(&message, client->context);
    }
    set_error(error, "outcome unknown: %s", cause);
    return RPC_OUTCOME_UNKNOWN;
}

static void begin_param(struct buffer *params, const char *name)
{
    if (params->length)
        params->bytes[params->length - 1] = ',';
    else
        buffer_add_string(params, "{");
    add_json_string(params, name, strlen(name));
    buffer_add_string(params, ":");
}

void params_add(struct buffer *params, const char *name, const char *json)
{
    if (!json)
        return;
    begin_param(params, name);
    add_value(params, slice_of(json));
    buffer_add_string(params, "}");
}

void params_add_string(struct buffer *params, const char *name, const char *text)
{
    if (!text)
        return;
    begin_param(params, name);
    add_json_string(params, text, strlen(text));
    buffer_add_string(params, "}");
}

#include "ipc/client.h"

#include <poll.h>
#include <sys/socket.h>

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
    free(take_pointer(&client->broken));
}

bool means_no_supervisor(int cause)
{
    return cause == ENOENT || cause == ECONNREFUSED || cause == ENOTDIR;
}

static bool fill(struct rpc_client *client)
{
    ssize_t got = reader_fill(&client->reader, client->fd, false);
    if (got == 0 || (got < 0 && errno == ECONNRESET))
        return FAIL(&client->broken, "the supervisor closed the connection");
    if (got < 0 && errno != EINTR)
        return FAIL(&client->broken, "cannot read from the supervisor: %m");
    return true;
}

static bool read_message(struct rpc_client *client, int wait_ms, struct message *message)
{
    struct slice line = {0};
    enum line_status status;
    while ((status = reader_next(&client->reader, &line)) == LINE_NONE) {
        struct pollfd readable = {.fd = client->fd, .events = POLLIN};
        if ((wait_ms >= 0 && poll(&readable, 1, wait_ms) <= 0) || !fill(client))
            return false;
    }
    if (status == LINE_TOO_LONG)
        return FAIL(&client->broken, "the supervisor sent more than %d MiB at once",
                    MESSAGE_LIMIT >> 20);
    AUTO_FREE char *cause = NULL;
    return message_parse(line, message, &cause) == 0 ||
           FAIL(&client->broken, "the supervisor sent something that is no message: %s", cause);
}

/* Takes `text` over. */
static void answer(struct rpc_request *request, int code, char *text)
{
    LIST_REMOVE(request, link);
    *request = (struct rpc_request){.answered = true, .code = code, .text = text};
}

/* A response with no id, such as a refusal of the whole connection, answers the awaited request. */
static void take_response(struct rpc_client *client, const struct message *response)
{
    int code = 0;
    AUTO_FREE char *text = response->error.bytes
                               ? message_error(response, &code)
                               : copy_bytes(response->result.bytes, response->result.length);
    int64_t id;
    bool has_id = value_integer(response->id, &id);
    if (!has_id && client->ignores_parse_errors &&
        (code == RPC_PARSE_ERROR || code == RPC_INVALID_REQUEST))
        return;
    struct rpc_request *request = LIST_FIRST(&client->unanswered);
    while (request && !(has_id ? request->id == (uint64_t)id : request->awaited))
        request = LIST_NEXT(request, link);
    if (request)
        answer(request, code, take_pointer(&text));
}

bool client_receive(struct rpc_client *client, int wait_ms)
{
    struct message message;
    if (client->broken || !read_message(client, wait_ms, &message))
        return false;
    while (value_is(message.method, "resumed") && !LIST_EMPTY(&client->unanswered))
        answer(LIST_FIRST(&client->unanswered), RPC_OUTCOME_UNKNOWN,
               format("outcome unknown: the supervisor was replaced"));
    if (!message.method.bytes)
        take_response(client, &message);
    else if (client->heard)
        client->heard(&message, client->context);
    return true;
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

void client_send(struct rpc_client *client, struct rpc_request *request, const char *method,
                 const char *params)
{
    *request = (struct rpc_request){.id = ++client->last_id};
    LIST_INSERT_HEAD(&client->unanswered, request, link);
    AUTO_BUFFER struct buffer line = {0};
    add_request(&line, request->id, method, slice_of(params));
    if (line.length > MESSAGE_LIMIT)
        answer(request, RPC_LIMIT,
               format("the request is larger than the limit of %d MiB", MESSAGE_LIMIT >> 20));
    /* A supervisor that hung up may have said why, so that is read like any answer. */
    else if (!client_write(client, &line) && errno != EPIPE && errno != ECONNRESET)
        answer(request, RPC_FAILED, format("cannot write to the supervisor: %m"));
}

int client_await(struct rpc_client *client, struct rpc_request *request)
{
    request->awaited = true;
    while (!request->answered)
        if (!client_receive(client, -1))
            answer(request, RPC_OUTCOME_UNKNOWN, format("outcome unknown: %s", client->broken));
    return request->code;
}

int client_ask(struct rpc_client *client, const char *method, const char *params, char **text)
{
    struct rpc_request request;
    client_send(client, &request, method, params);
    client_await(client, &request);
    *text = request.text;
    return request.code;
}

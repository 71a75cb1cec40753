/* Connecting and asking. */
#include "ipc/libmolt/session.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/strings.h"

int hand_over(int code, char *text, char **out)
{
    if (out)
        *out = text;
    else
        free(text);
    return code;
}

molt_client *molt_client_connect(const char *state_directory, char **error)
{
    const char *directory = state_directory ? state_directory : getenv("MOLT_STATE_DIR");
    if (!directory || (!state_directory && !*directory))
        directory = SYSTEM_STATE_DIRECTORY;
    struct rpc_client connection = CLIENT_UNCONNECTED;
    if (!client_connect(&connection, directory)) {
        hand_over(0,
                  means_no_supervisor(errno)
                      ? format("no supervisor is running in the state directory %s", directory)
                      : format("cannot reach the supervisor in %s: %s", directory, strerror(errno)),
                  error);
        return NULL;
    }
    molt_client *client = NEW(molt_client);
    client->connection = connection;
    client->state_directory = copy_string(directory);
    client->lifeline = -1;
    TAILQ_INIT(&client->offers);
    hand_over(0, NULL, error);
    return client;
}

void molt_client_close(molt_client *client)
{
    if (!client)
        return;
    client_close(&client->connection);
    if (client->lifeline >= 0 && client->owner == getpid())
        end_hosting(client->lifeline, client->guardian);
    close_at(&client->lifeline);
    forget_offers(client);
    free(client->state_directory);
    free(client->broken);
    free(client);
}

const char *molt_client_state_directory(const molt_client *client)
{
    return client->state_directory;
}

int molt_client_fd(const molt_client *client)
{
    return client->connection.fd;
}

/* Requests are checked before they go, so this is about the rest of one that a killed supervisor
 * had begun to read. */
static bool answers_a_remnant(const struct message *response)
{
    int64_t id;
    if (!response->error.bytes || value_integer(response->id, &id))
        return false;
    int code;
    free(message_error(response, &code));
    return code == RPC_PARSE_ERROR || code == RPC_INVALID_REQUEST;
}

static void lose_requests(molt_client *client)
{
    for (struct pending *pending = client->pending; pending; pending = pending->outer) {
        if (pending->answered)
            continue;
        pending->answered = true;
        pending->code = MOLT_OUTCOME_UNKNOWN;
        pending->text = format("outcome unknown: the supervisor was replaced");
    }
}

static void take_response(molt_client *client, const struct message *response)
{
    if (answers_a_remnant(response))
        return;
    for (struct pending *pending = client->pending; pending; pending = pending->outer) {
        if (pending->answered || !response_answers(response, pending->id))
            continue;
        struct slice result;
        pending->answered = true;
        pending->code = response_result(response, &result, &pending->text);
        if (!pending->code)
            pending->text = copy_bytes(result.bytes, result.length);
        return;
    }
}

/* Whether there was a message. */
static bool take_message(molt_client *client, int wait_ms)
{
    struct message message;
    if (client->broken ||
        client_receive_within(&client->connection, wait_ms, &message, &client->broken) <= 0)
        return false;
    if (value_is(message.method, "resumed"))
        lose_requests(client);
    if (message.method.bytes)
        serve(client, &message);
    else
        take_response(client, &message);
    return true;
}

/* What has been read already would never make the descriptor readable. */
static int take_buffered(molt_client *client)
{
    const struct line_reader *reader = &client->connection.reader;
    int count = 0;
    while (reader->start < reader->input.length && take_message(client, 0))
        count++;
    return count;
}

int molt_client_wait(molt_client *client, int wait_ms)
{
    if (take_message(client, wait_ms < 0 ? -1 : wait_ms))
        return 1 + take_buffered(client);
    return client->broken ? MOLT_NOT_RUNNING : 0;
}

static int ask(molt_client *client, const char *method, const char *params, char **answer)
{
    /* An old `resumed` must not be taken for news of this request. */
    if (client->outlasts_kills && !client->pending)
        molt_client_wait(client, 0);
    client->outlasts_kills |= same_string(method, "serve") || same_string(method, "hold");
    if (client->broken)
        return hand_over(MOLT_NOT_RUNNING, copy_string(client->broken), answer);
    struct pending pending = {.outer = client->pending};
    int code = client_send(&client->connection, method, slice_of(params), &pending.text);
    if (code)
        return hand_over(code, pending.text, answer);
    pending.id = client->connection.last_id;
    client->pending = &pending;
    while (!pending.answered && take_message(client, -1))
        continue;
    client->pending = pending.outer;
    if (!pending.answered)
        return hand_over(MOLT_OUTCOME_UNKNOWN, format("outcome unknown: %s", client->broken),
                         answer);
    if (!client->pending)
        take_buffered(client);
    return hand_over(pending.code, pending.text, answer);
}

/* `json` may be NULL. */
static int check_json(const char *json, const char *what, char **answer)
{
    AUTO_FREE char *cause = NULL;
    if (!json || value_check(slice_of(json), &cause))
        return 0;
    return hand_over(MOLT_INVALID, format("the %s are not JSON: %s", what, cause), answer);
}

int molt_client_control(molt_client *client, const char *method, const char *params, char **answer)
{
    if (!method)
        return hand_over(MOLT_INVALID, format("a request needs a method"), answer);
    int code = check_json(params, "parameters", answer);
    return code ? code : ask(client, method, params, answer);
}

int molt_client_call(molt_client *client, const char *app, const char *method, const char *params,
                     char **answer)
{
    if (!app || !method)
        return hand_over(MOLT_INVALID, format("a call needs an app and a method"), answer);
    if (check_json(params, "parameters", answer))
        return MOLT_INVALID;
    AUTO_BUFFER struct buffer call = {0};
    params_add_string(&call, "app", app);
    params_add_string(&call, "method", method);
    params_add(&call, "params", params);
    return ask(client, "call", call.bytes, answer);
}

int ask_for_effect(molt_client *client, const char *method, const char *params, char **error)
{
    AUTO_FREE char *answer = NULL;
    int code = ask(client, method, params, &answer);
    return hand_over(code, code ? take_pointer(&answer) : NULL, error);
}

int molt_client_create(molt_client *client, const char *app, const char *settings, char **error)
{
    if (!app || !settings)
        return hand_over(MOLT_INVALID, format("an app needs a name and settings"), error);
    if (check_json(settings, "settings", error))
        return MOLT_INVALID;
    AUTO_FREE char *home = getcwd(NULL, 0);
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", app);
    params_add(&params, "settings", settings);
    params_add_string(&params, "home", home);
    return ask_for_effect(client, "add", params.bytes, error);
}

int molt_client_unload(molt_client *client, const char *app, char **error)
{
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", app);
    return ask_for_effect(client, "remove", params.bytes, error);
}

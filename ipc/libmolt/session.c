/* Connecting and asking. */
#include "ipc/libmolt/session.h"

#include <unistd.h>

int hand_over(int code, char *text, char **out)
{
    if (out)
        *out = text;
    else
        free(text);
    return code;
}

molt_client *no_client(char *reason, char **error)
{
    hand_over(0, reason, error);
    return NULL;
}

molt_client *molt_client_connect(const char *state_directory, char **error)
{
    const char *directory = state_directory ? state_directory : getenv("MOLT_STATE_DIR");
    if (!directory || (!state_directory && !*directory))
        directory = SYSTEM_STATE_DIRECTORY;
    struct rpc_client connection = CLIENT_UNCONNECTED;
    if (!client_connect(&connection, directory))
        return no_client(
            means_no_supervisor(errno)
                ? format("no supervisor is running in the state directory %s", directory)
                : format("cannot reach the supervisor in %s: %s", directory, strerror(errno)),
            error);
    molt_client *client = NEW(molt_client);
    connection.ignores_parse_errors = true; /* requests are checked before they go */
    connection.heard = run_callback;
    connection.context = client;
    client->connection = connection;
    client->state_directory = copy_string(directory);
    client->helper_socket = -1;
    TAILQ_INIT(&client->offers);
    hand_over(0, NULL, error);
    return client;
}

void molt_client_close(molt_client *client)
{
    if (!client)
        return;
    client_close(&client->connection);
    if (client->helper_socket >= 0 && client->owner == getpid())
        end_hosting(client->helper_socket, client->helper);
    close_at(&client->helper_socket);
    forget_offers(client);
    free(client->state_directory);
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

/* What has been read already would never make the descriptor readable. */
static int take_buffered(molt_client *client)
{
    const struct line_reader *reader = &client->connection.reader;
    int count = 0;
    while (reader->start < reader->input.length && client_receive(&client->connection, 0))
        count++;
    return count;
}

int molt_client_wait(molt_client *client, int wait_ms)
{
    if (client_receive(&client->connection, wait_ms))
        return 1 + take_buffered(client);
    return client->connection.broken ? MOLT_NOT_RUNNING : 0;
}

static int ask(molt_client *client, const char *method, const char *params, char **answer)
{
    /* An old `resumed` must not be taken for a word on this request. */
    if (client->outlasts_kills && !client->asking)
        molt_client_wait(client, 0);
    client->outlasts_kills |= same_string(method, "serve") || same_string(method, "hold");
    if (client->connection.broken)
        return hand_over(MOLT_NOT_RUNNING, copy_string(client->connection.broken), answer);
    char *text;
    client->asking++;
    int code = client_ask(&client->connection, method, params, &text);
    if (!--client->asking)
        take_buffered(client);
    return hand_over(code, text, answer);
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
    AUTO_BUFFER struct buffer call = new_object();
    add_text_member(&call, "app", app);
    add_text_member(&call, "method", method);
    add_value_member(&call, "params", slice_of(params));
    close_object(&call);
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
    AUTO_BUFFER struct buffer params = new_object();
    add_text_member(&params, "app", app);
    add_value_member(&params, "settings", slice_of(settings));
    add_optional_text_member(&params, "home", home);
    return ask_for_effect(client, "add", finish_object(&params), error);
}

int molt_client_unload(molt_client *client, const char *app, char **error)
{
    AUTO_BUFFER struct buffer params = new_object();
    add_optional_text_member(&params, "app", app);
    return ask_for_effect(client, "remove", finish_object(&params), error);
}

/* A molt_client: it connects, asks, and runs callbacks. */
#include <molt/client.h>

#include <sys/socket.h>

#include "base/list.h"
#include "ipc/client.h"
#include "ipc/libmolt/host.h"

struct offered_service {
    TAILQ_ENTRY(offered_service) link;
    char *method;
    molt_service *service;
    void *context;
};

struct molt_client {
    struct rpc_client connection;
    char *state_directory;
    bool outlasts_kills; /* of the supervisor, as it may serve or have a hold */
    unsigned asking;     /* requests that wait for their answers: a callback may ask too */
    TAILQ_HEAD(, offered_service) offers;
    molt_observer *observer;
    void *observer_context;
    struct private_host host;
};

/* Gives `text` to the caller through `out`, or frees it. Returns `code`. */
static int hand_over(int code, char *text, char **out)
{
    if (out)
        *out = text;
    else
        free(text);
    return code;
}

static struct offered_service *find_offer(molt_client *client, const char *method)
{
    EACH (offer, &client->offers)
        if (same_string(offer->method, method))
            return offer;
    return NULL;
}

static void withdraw(molt_client *client, struct offered_service *offer)
{
    TAILQ_REMOVE(&client->offers, offer, link);
    free(offer->method);
    free(offer);
}

static char *copy_value(struct slice value)
{
    return value.bytes ? copy_bytes(value.bytes, value.length) : format("null");
}

static int run_service(molt_client *client, struct slice call, char **answer)
{
    struct slice members[3];
    value_members(call, (const char *[]){"method", "from", "params"}, members, COUNT(members));
    AUTO_FREE char *method = value_string(members[0]);
    AUTO_FREE char *caller = value_string(members[1]);
    AUTO_FREE char *params = copy_value(members[2]);
    const struct offered_service *offer = find_offer(client, method);
    if (!offer) {
        set_error(answer, "the host offers no method \"%s\"", method ? method : "");
        return RPC_NO_SUCH_METHOD;
    }
    if (offer->service(offer->context, caller, params, answer) != 0)
        return RPC_FAILED;
    AUTO_FREE char *cause = NULL;
    if (!*answer || value_check(slice_of(*answer), &cause))
        return 0;
    replace_string(answer, NULL);
    set_error(answer, "the host's answer is not JSON: %s", cause);
    return RPC_FAILED;
}

static void answer_call(molt_client *client, const struct message *request)
{
    AUTO_FREE char *id = copy_value(request->id);
    AUTO_FREE char *answer = NULL;
    int code = run_service(client, request->params, &answer);
    AUTO_BUFFER struct buffer line = {0};
    if (code)
        add_error(&line, slice_of(id), code, answer ? answer : "the host's service failed");
    else
        add_result(&line, slice_of(id), slice_of(answer));
    if (line.length > MESSAGE_LIMIT) {
        buffer_free(&line);
        add_error(&line, slice_of(id), RPC_LIMIT, "the host's answer is too large for a message");
    }
    /* Half an answer would garble what follows. The next read reports the end. */
    if (!client_write(&client->connection, &line))
        shutdown(client->connection.fd, SHUT_RDWR);
}

/* A callback may ask, which reuses the reader's memory, so it only ever gets copies. */
static void run_callback(const struct message *message, void *context)
{
    molt_client *client = context;
    if (message->id.bytes) {
        answer_call(client, message);
    } else if (client->observer) {
        AUTO_FREE char *method = value_string(message->method);
        AUTO_FREE char *params = copy_value(message->params);
        client->observer(client->observer_context, method, params);
    }
}

molt_client *molt_client_connect(const char *state_directory, char **error)
{
    const char *directory = state_directory ? state_directory : getenv("MOLT_STATE_DIR");
    if (!directory || (!state_directory && !*directory))
        directory = SYSTEM_STATE_DIRECTORY;
    struct rpc_client connection = CLIENT_UNCONNECTED;
    if (!client_connect(&connection, directory)) {
        char *why = means_no_supervisor(errno)
                        ? format("no supervisor is running in the state directory %s", directory)
                        : format("cannot reach the supervisor in %s: %m", directory);
        hand_over(0, why, error);
        return NULL;
    }
    molt_client *client = NEW(molt_client);
    connection.ignores_parse_errors = true; /* requests are checked before they go */
    connection.heard = run_callback;
    connection.context = client;
    client->connection = connection;
    client->state_directory = copy_string(directory);
    client->host.socket = -1;
    TAILQ_INIT(&client->offers);
    hand_over(0, NULL, error);
    return client;
}

molt_client *molt_client_host(char **error)
{
    struct private_host host = {.socket = -1};
    char *why = NULL;
    AUTO_FREE char *directory = host_start(&host, &why);
    molt_client *client = directory ? molt_client_connect(directory, &why) : NULL;
    if (client)
        client->host = host;
    else
        host_end(&host);
    hand_over(0, why, error);
    return client;
}

void molt_client_close(molt_client *client)
{
    if (!client)
        return;
    client_close(&client->connection);
    host_end(&client->host);
    EACH_SAFELY (offer, &client->offers)
        withdraw(client, offer);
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
    /* An old `resumed` must not be taken as being about this request. */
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
    return ask(client, "call", finish_object(&call), answer);
}

/* For a method whose result does not matter. */
static int ask_for_effect(molt_client *client, const char *method, const char *params, char **error)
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

int molt_client_offer(molt_client *client, const char *method, molt_service *service, void *context,
                      char **error)
{
    if (!method)
        return hand_over(MOLT_INVALID, format("a service needs a method"), error);
    struct offered_service *offer = find_offer(client, method);
    if (offer)
        withdraw(client, offer);
    if (!service)
        return hand_over(0, NULL, error);
    /* The first call may come right behind the answer. */
    offer = NEW(struct offered_service);
    *offer = (struct offered_service){
        .method = copy_string(method), .service = service, .context = context};
    TAILQ_INSERT_TAIL(&client->offers, offer, link);
    int code = ask_for_effect(client, "serve", NULL, error);
    if (code && (offer = find_offer(client, method)))
        withdraw(client, offer);
    return code;
}

void molt_client_observe(molt_client *client, molt_observer *observer, void *context)
{
    client->observer = observer;
    client->observer_context = context;
}

/* Callbacks. One may ask, which reuses the reader's memory, so it only ever gets copies. */
#include <sys/socket.h>

#include "ipc/libmolt/session.h"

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

void forget_offers(molt_client *client)
{
    EACH_SAFELY (offer, &client->offers)
        withdraw(client, offer);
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

void run_callback(const struct message *message, void *context)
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

#include "supervisor/calls/clients.h"

#include "supervisor/calls/calls.h"
#include "supervisor/calls/handles.h"
#include "supervisor/loop/kept.h"

struct client_list clients = TAILQ_HEAD_INITIALIZER(clients);
static size_t control_clients, subscribers;
static void (*dispatch_request)(struct client *client, const struct message *request);

void clients_init(void (*dispatch)(struct client *client, const struct message *request))
{
    dispatch_request = dispatch;
}

size_t control_client_count(void)
{
    return control_clients;
}

static void on_message(void *client, const struct message *message)
{
    if (message->method.bytes)
        dispatch_request(client, message);
    else if (client == host_client())
        host_answered(message);
}

static void on_ended(void *context)
{
    struct client *client = context;
    if (client->domain)
        client->domain->world->requests = NULL;
    client_close(client);
}

struct client *client_open(int fd, enum control_access access, struct domain *domain)
{
    static const struct peer_callbacks callbacks = {on_message, on_ended};
    struct client *client = NEW(struct client);
    client->peer = peer_open(fd, true, &callbacks, client);
    client->access = access;
    client->domain = domain;
    control_clients += !domain;
    TAILQ_INSERT_TAIL(&clients, client, link);
    return client;
}

/* Without a hold, half a copy would be deployed; without the host, its domains' calls would fail.
 */
static bool outlasts_a_kill(const struct client *client)
{
    return client->holds.count || client == host_client();
}

void client_changed(const struct client *client)
{
    if (client->domain)
        mark_changed(app_of(client->domain));
    else if (outlasts_a_kill(client))
        supervisor_changed = true;
}

void client_hold(struct client *client, struct app *app)
{
    strings_add(&client->holds, app->settings->name);
    client_changed(client);
    app_hold(app);
}

void client_end_hold(struct client *client, const char *name, bool succeeded, struct waiter *waiter)
{
    struct app *app = find_app(name);
    client_changed(client);
    strings_remove(&client->holds, strings_find(&client->holds, name));
    if (app)
        app_end_hold(app, succeeded, waiter);
}

void subscribe(struct client *client, const char *app)
{
    subscribers += !client->subscribed;
    client->subscribed = true;
    replace_string(&client->subscribed_to, app);
    client_changed(client);
}

void client_close(struct client *client)
{
    /* Whatever held the deploy did not say that it had finished. */
    while (client->holds.count)
        client_end_hold(client, client->holds.items[0], false, NULL);
    if (client == host_client())
        set_host(NULL);
    calls_forget(client);
    handles_drop_all(client);
    control_clients -= !client->domain;
    subscribers -= client->subscribed;
    TAILQ_REMOVE(&clients, client, link);
    peer_close(client->peer, client->domain != NULL);
    strings_free(&client->holds);
    free(client->subscribed_to);
    free(client);
}

void tell_subscribers(const char *app, const char *event_json)
{
    if (!subscribers)
        return;
    EACH (client, &clients)
        if (client->subscribed &&
            (!client->subscribed_to || same_string(client->subscribed_to, app)))
            peer_notify(client->peer, "event", slice_of(event_json));
}

void client_save(struct buffer *out, const char *name, const struct client *client, bool leaving)
{
    open_object(out, name);
    add_number_member(out, "fd", peer_fd(client->peer));
    add_number_member(out, "access", client->access);
    if (client == host_client())
        add_flag_member(out, "host", true);
    if (client->subscribed) {
        add_flag_member(out, "subscribed", true);
        add_text_member(out, "subscribed_to", client->subscribed_to);
    }
    if (client->holds.count)
        add_texts_member(out, "holds", &client->holds);
    add_json_member(out, "handles", client->handles);
    if (leaving)
        peer_save(out, "transit", client->peer);
    close_object(out);
}

struct client *client_resume(const json_t *saved, struct domain *domain)
{
    int fd = (int)integer_member(saved, "fd");
    if (!kept_claim(fd))
        return NULL;
    struct client *client =
        client_open(fd, (enum control_access)integer_member(saved, "access"), domain);
    if (flag_member(saved, "subscribed"))
        subscribe(client, string_member(saved, "subscribed_to"));
    if (flag_member(saved, "host"))
        set_host(client);
    client->holds = json_to_strings(json_object_get(saved, "holds"));
    client->handles = json_incref(json_object_get(saved, "handles"));
    const json_t *transit = json_object_get(saved, "transit");
    if (transit) {
        peer_restore(client->peer, transit);
    } else {
        buffer_add_string(peer_output(client->peer), "\n");
        peer_notify(client->peer, "resumed", slice_of(NULL));
    }
    return client;
}

void renew_holds(void)
{
    EACH (client, &clients) {
        AUTO_STRINGS struct strings names = client->holds;
        client->holds = (struct strings){0};
        EACH_STRING (name, &names)
            if (find_app(name))
                client_hold(client, find_app(name));
    }
}

void control_clients_save(struct buffer *out, bool leaving)
{
    open_array(out, "clients");
    EACH (client, &clients) {
        if (client->domain || !(leaving || outlasts_a_kill(client)))
            continue;
        kept_add(peer_fd(client->peer));
        client_save(out, NULL, client, leaving);
    }
    /* Those that have finished asking, and still wait for answers. */
    for (struct peer *peer = NULL; leaving && (peer = peer_next_lingering(peer));) {
        kept_add(peer_fd(peer));
        open_object(out, NULL);
        add_number_member(out, "fd", peer_fd(peer));
        peer_save(out, "transit", peer);
        close_object(out);
    }
    close_array(out);
}

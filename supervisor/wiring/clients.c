#include "supervisor/wiring/clients.h"

#include <sys/resource.h>

#include "fs/file.h"
#include "supervisor/control/server.h"
#include "supervisor/loop/kept.h"
#include "supervisor/state/directory.h"
#include "supervisor/watch/watcher.h"
#include "supervisor/wiring/hosting.h"

enum {
    MOST_CLIENTS = 4096
};

static TAILQ_HEAD(, client) clients = TAILQ_HEAD_INITIALIZER(clients);
static size_t control_clients, subscribers;

static void on_message(void *client, const struct message *message)
{
    if (message->method.bytes)
        dispatch(client, message);
    else if (client == host_client())
        host_answered(message);
}

static void on_ended(void *context)
{
    struct client *client = context;
    if (client->domain)
        client->domain->requests = NULL;
    client_close(client);
}

struct client *client_open(int fd, enum control_access access, struct domain_io *domain)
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
        supervisor.unsaved = true;
}

void take_hold(struct client *client, struct app_io *io)
{
    strings_add(&client->holds, io->name);
    io->holds++;
    client_changed(client);
    if (io->watcher)
        watcher_hold(io->watcher);
}

bool release_hold(struct client *client, const char *name, bool deploy)
{
    size_t index = strings_find(&client->holds, name);
    if (index == client->holds.count)
        return false;
    struct app_io *io = find_app(name);
    client_changed(client);
    strings_remove(&client->holds, index);
    if (io && io->holds) {
        io->holds--;
        io->half_deployed = !deploy;
        mark_changed(io);
        if (io->watcher)
            watcher_release(io->watcher, deploy);
    }
    return true;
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
        release_hold(client, client->holds.items[0], false);
    if (client == host_client())
        set_host(NULL);
    calls_forget(client);
    host_calls_forget(client);
    handles_let_go(client);
    control_clients -= !client->domain;
    subscribers -= client->subscribed;
    TAILQ_REMOVE(&clients, client, link);
    peer_close(client->peer, client->domain != NULL);
    strings_free(&client->holds);
    free(client->subscribed_to);
    free(client);
}

struct client *next_client(const struct client *client)
{
    return client ? TAILQ_NEXT(client, link) : TAILQ_FIRST(&clients);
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

/* Clients must not use up the descriptors that restarting an app needs. */
static size_t most_clients(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur / 4 < MOST_CLIENTS ? files.rlim_cur / 4 : MOST_CLIENTS;
}

static void on_accepted(int fd, enum control_access access)
{
    struct client *client = client_open(fd, access, NULL);
    if (access != CONTROL_NONE && control_clients <= most_clients())
        return;
    AUTO_FREE char *why = access == CONTROL_NONE
                              ? copy_string("permission denied: this is another user's molt")
                              : format("too many clients: the limit is %zu", most_clients());
    add_error(peer_output(client->peer), slice_of(NULL),
              access == CONTROL_NONE ? RPC_DENIED : RPC_LIMIT, why);
    client_close(client);
}

static void on_socket_changed(void *unused)
{
    (void)unused;
    if (!supervisor.shutting_down && server_mend()) {
        own_log(SEVERITY_WARNING, NULL, "the control socket was removed, and is back");
        supervisor.unsaved = true;
    }
}

static void on_watch_warning(void *unused, const char *message)
{
    (void)unused;
    own_log(SEVERITY_WARNING, NULL, "%s", message);
}

struct watcher *watch_own_files(const struct strings *patterns, struct watcher_callbacks *callbacks)
{
    callbacks->warn = on_watch_warning;
    return watcher_open_files(patterns, callbacks, NULL);
}

bool open_control_socket(int inherited, char **error)
{
    static struct watcher_callbacks callbacks = {.settled = on_socket_changed};
    AUTO_FREE char *directory = state_path("%s", "");
    AUTO_FREE char *path = state_path("control.sock");
    if (!server_open(path, kept_claim(inherited) ? inherited : -1, on_accepted, error))
        return false;
    AUTO_STRINGS struct strings patterns = {0};
    strings_push(&patterns, glob_from(directory, "control.sock"));
    watch_own_files(&patterns, &callbacks);
    supervisor.unsaved = true;
    return true;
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

struct client *client_resume(const json_t *saved, struct domain_io *domain)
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
                take_hold(client, find_app(name));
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

/* Those who ask the supervisor: connections to the control socket, and domains. */
#pragma once

#include "supervisor/watch/watcher.h"
#include "supervisor/wiring/domains.h"

struct client {
    TAILQ_ENTRY(client) link;
    struct peer *peer;
    enum control_access access;
    struct domain_io *domain; /* NULL on the control socket */
    struct strings holds;     /* names of apps */
    json_t *handles;          /* those that it holds, as keys */
    size_t calls, host_calls; /* unanswered */
    uint64_t searched;        /* the last search of circles.c that came by */
    bool subscribed;
    char *subscribed_to; /* NULL for every app */
};

/* One request, being dispatched. A handler answers `request`, now or later. */
struct ask {
    struct client *client;
    struct request *request;
    struct slice params;
    struct app_io *io; /* the app that it names; NULL if it need not and does not */
};

/* ---- clients.c ---- */

bool open_control_socket(int inherited, char **error);
struct client *client_open(int fd, enum control_access access, struct domain_io *domain);
void client_close(struct client *client);
/* NULL gives the first, and follows the last. */
struct client *next_client(const struct client *client);
/* Something that client_save writes has changed. */
void client_changed(const struct client *client);
void tell_subscribers(const char *app, const char *event_json);
/* Ends one of the client's holds on the app. False if it has none. */
bool release_hold(struct client *client, const char *name, bool deploy);
void take_hold(struct client *client, struct app_io *io);
void subscribe(struct client *client, const char *app);
/* Fills in the callbacks' `warn`. */
struct watcher *watch_own_files(const struct strings *patterns,
                                struct watcher_callbacks *callbacks);
void client_save(struct buffer *out, const char *name, const struct client *client, bool leaving);
/* NULL if its descriptor is gone. */
struct client *client_resume(const json_t *saved, struct domain_io *domain);
void control_clients_save(struct buffer *out, bool leaving);
/* After every app and client has been resumed. */
void renew_holds(void);

/* ---- methods.c, calls.c, circles.c, log_tail.c ---- */

void dispatch(struct client *client, const struct message *message);
/* With the nearest spelling. */
NEVER_NULL char *describe_unknown_app(const char *name);
void method_call(struct ask *ask);
void method_logs(struct ask *ask);
/* Its calls go on, with nobody to pass handles to. */
void calls_forget(struct client *client);
/* NULL if it has left. */
struct client *caller_of(const struct call *call);
/* The draining domain that must get a call to `app`, because it waits for the caller; or NULL. */
struct domain *circle_closed_by(struct client *caller, const struct app *app);
json_t *calls_save(void);
void calls_resume(const json_t *saved);

/* ---- handles.c ---- */

/* `to` comes to hold those in `value` that `from` may use. Either may be NULL. */
void handles_pass(const struct client *from, struct client *to, struct slice value);
/* The same for a method's result, which may also be a new handle. */
bool handles_answer(struct domain_io *from, struct client *to, struct slice result, char **error);
/* NULL, with the request answered, unless the asker may call that handle. */
struct domain_io *handle_home(const struct ask *ask, struct slice value);
void method_drop_handle(struct ask *ask);
void handles_let_go(struct client *client);
void handles_end(struct domain_io *home);
/* After every app and client has been resumed. */
void handles_recount(void);

/* ---- held.c, inspect.c ---- */

void method_crashed(struct ask *ask);
void method_inspect(struct ask *ask);
void method_paths(struct ask *ask);

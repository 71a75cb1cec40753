/* Those who ask the supervisor: connections to the control socket, and domains. */
#pragma once

#include "supervisor/apps/apps.h"
#include "supervisor/control/peer.h"

struct client {
    TAILQ_ENTRY(client) link;
    struct peer *peer;
    enum control_access access;
    struct domain *domain;    /* NULL on the control socket */
    struct strings holds;     /* names of apps */
    json_t *handles;          /* those that it holds, as keys */
    size_t calls, host_calls; /* unanswered; the second are among the first */
    uint64_t searched;        /* the last search of cycles.c that came by */
    bool subscribed;
    char *subscribed_to; /* NULL for every app */
};

TAILQ_HEAD(client_list, client);
extern struct client_list clients;

/* `dispatch` gets every request. */
void clients_init(void (*dispatch)(struct client *client, const struct message *request));
struct client *client_open(int fd, enum control_access access, struct domain *domain);
void client_close(struct client *client);
size_t control_client_count(void);
/* Something that client_save writes has changed. */
void client_changed(const struct client *client);

void client_hold(struct client *client, struct app *app);
/* The client must have a hold on an app of that name. */
void client_end_hold(struct client *client, const char *name, bool succeeded,
                     struct waiter *waiter);
void subscribe(struct client *client, const char *app);
void tell_subscribers(const char *app, const char *event_json);

/* With `leaving`, also all that is in transit. */
void client_save(struct buffer *out, const char *name, const struct client *client, bool leaving);
void control_clients_save(struct buffer *out, bool leaving);
/* NULL if its descriptor is gone. */
struct client *client_resume(const json_t *saved, struct domain *domain);
/* After every app and client has been resumed. */
void renew_holds(void);

/* What a host needs of the supervisor: apps that are in no config, and calls from domains. */
#pragma once

#include "supervisor/wiring/clients.h"

/* The name under which domains call the client that serves. */
#define HOST_APP "host"

/* ---- guests.c ---- */

void method_add(struct ask *ask);
void method_remove(struct ask *ask);
/* The app is about to be freed, or the config has taken its name over. */
void end_stay(struct app_io *io);
/* Whether an `add` or a `remove` is unanswered, which no record tells. */
bool guests_pending(void);

/* ---- host_calls.c ---- */

void method_serve(struct ask *ask);
/* NULL if no client serves. */
struct client *host_client(void);
void set_host(struct client *client);
/* `params` are those of a `call` order. */
void call_host(const struct ask *ask, struct slice params, millis timeout);
/* Its calls go on, with nobody to pass handles to. */
void host_calls_forget(const struct client *caller);
void host_answered(const struct message *reply);
bool host_calls_pending(void);

/* A call on its way from a client to a domain or to the host, and back. */
#pragma once

#include "supervisor/calls/clients.h"

/* The name under which domains call the client of the control socket that serves them. */
#define HOST_APP "host"

struct call_plan {
    struct client *caller;
    struct request *request; /* answered, now or later */
    struct app *app;         /* NULL for the host */
    uint64_t only_domain;    /* 0 for any */
    struct buffer params;    /* as the callee gets them; taken over */
    millis timeout;
};

void begin_call(struct call_plan plan);
/* Its calls go on, with nobody to pass handles to. */
void calls_forget(struct client *client);
/* NULL if it has left. */
struct client *caller_of(const struct call *call);
void calls_save(struct buffer *out);
void calls_resume(const json_t *saved);

/* NULL if no client serves. */
struct client *host_client(void);
void set_host(struct client *client);
void host_answered(const struct message *reply);
/* No record tells of these. */
bool host_calls_pending(void);

/* In cycles.c: the draining domain that must get a call to `app`, because it waits for the caller;
 * or NULL. */
struct domain *cycle_closed_by(struct client *caller, const struct app *app);

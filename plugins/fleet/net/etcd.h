/* etcd's v3 API, through its JSON gateway. A request goes to the member that last answered, and on
 * to the others if that fails; so each must be safe to repeat. */
#pragma once

#include "base/json.h"
#include "plugins/fleet/net/http.h"

#define ETCD_TIMEOUT (5 * SECOND)

struct cluster {
    struct strings endpoints;
    struct access access;
};

/* Borrows it for good. */
void etcd_use(const struct cluster *chosen);

/* `method` is such as "kv/range". Takes `request` over; `timeout` is for each member. */
json_t *etcd_call(const char *method, json_t *request, millis timeout, char **error);

struct watch {
    json_t *request; /* taken over: a span, and any filters */
    int64_t after;   /* a revision */
    /* Gets each batch of events. Returning false ends the watch. */
    bool (*heard)(void *context, const json_t *events);
    /* Asked at each ring of the bell; may be NULL. */
    bool (*abandon)(void *context);
    void *context;
};

/* True if it ended by request, or should be begun anew from a fresh read: after a compaction, or
 * because the member has stopped answering others. */
bool etcd_watch(struct watch watch, char **error);

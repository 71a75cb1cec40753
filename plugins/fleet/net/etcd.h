/* etcd's v3 API, through its JSON gateway. A request goes to the member that last answered, and on
 * to the others if that fails; so each must be safe to repeat. */
#pragma once

#include "base/json.h"
#include "plugins/fleet/net/http.h"

#define ETCD_TIMEOUT (5 * SECOND)

struct etcd_cluster {
    struct strings endpoints;
    struct http_access access;
};

/* Borrows it for good. */
void etcd_use(const struct etcd_cluster *chosen);

/* `method` is such as "kv/range". `request` is JSON, and `timeout` is for each member. */
json_t *etcd_call(const char *method, const char *request, millis timeout, char **error);

struct etcd_watch {
    const char *span; /* as in keyspace.h */
    bool only_deletions;
    int64_t after; /* a revision */
    /* Gets each batch of events. Without it, the first one ends the watch. */
    void (*on_events)(const json_t *events);
    /* Asked whenever the thread is woken; may be NULL. */
    bool (*abandon)(void *context);
    void *context;
};

/* True if it ended by request, or should be begun anew from a fresh read: after a compaction, or
 * because the member has stopped answering others. */
bool etcd_watch(struct etcd_watch watch, char **error);

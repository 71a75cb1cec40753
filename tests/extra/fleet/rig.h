/* A master and its nodes. Each is a molt in a directory of its own name, with the fleet app and an
 * app "web", whose source is NAME/app. A node's source starts empty. */
#pragma once

#include "tests/extra/fleet/servers.h"

enum {
    MOST_NODES = 50
};

struct host {
    const char *name, *address;
    struct molt *molt;
};

/* Every member is optional. */
struct rig_plan {
    struct servers_plan servers; /* three members */
    size_t nodes;
    const char *probation;                       /* on nodes; "300ms" */
    const char *app;                             /* in place of the command and its address */
    const char *store;                           /* in place of store_settings() */
    const char *master_settings, *node_settings; /* more of the fleet's `data` */
};

struct rig {
    struct rig_plan plan;
    struct host master, nodes[MOST_NODES];
};

extern struct rig rig;

#define EACH_NODE(node)                                                                            \
    for (struct host * (node) = rig.nodes; (node) < rig.nodes + rig.plan.nodes; (node)++)

/* Returns once every node has release 1, which is version 1. "key" is the secret key. */
void start_rig(struct rig_plan plan);
void start_host(struct host *host);
void stop_host(struct host *host);
void kill_host(struct host *host);

/* Replaces the master's copy, as one change, by one that serves this version. On the hosts that
 * the shell patterns match, it does not start, or crashes soon after. Either may be NULL. */
void put_version(int version, const char *broken_on, const char *crashing_on);
/* A verb on the master. */
#define FLEET(...) (use_molt(rig.master.molt), VERB("fleet", __VA_ARGS__))
#define START_FLEET(...) (use_molt(rig.master.molt), START_VERB("fleet", __VA_ARGS__))
/* put_version, and a `publish` that must succeed. */
void publish_version(int version);

/* From `molt fleet status --json` on the master: a part of web's status; of a node's. "" if none.
 */
const char *fleet_says(const char *path);
const char *node_says(const struct host *node, const char *member);
/* NULL if there is none. */
struct host *node_in_state(const char *state);

/* Whether the fleet's release is that, and complete. */
bool is_complete(int release);
bool all_serve(int version);
/* How often the host has started that version; with NULL, all the nodes together. */
size_t starts_of(int version, const struct host *host);
/* When web last had an event of that name there, by the wall clock. */
millis time_of(const struct host *host, const char *event);
const char *file_on(const struct host *host, const char *path);

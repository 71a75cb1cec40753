/* An app's roll-out, as etcd holds it. Under the fleet's prefix:
 *
 *   releases/APP       the sealed announcement and its phase; every node watches these
 *   nodes/NODE         that the node is up, and what it follows; on its lease
 *   reports/APP/NODE   what the node runs and does
 *   queue/APP/TICKET   a node that has a turn or waits for one; on its lease
 *
 * The master announces, and calls a roll-out complete. All between is the nodes' own doing. */
#pragma once

#include "plugins/fleet/net/mirror.h"
#include "plugins/fleet/release/announcement.h"

/* A phase only ever moves on, and the last two are final. */
enum phase {
    PHASE_CANARY,
    PHASE_ROLLING,
    PHASE_COMPLETE,
    PHASE_REJECTED,
    PHASES,
};

extern const char *const phase_names[PHASES];

struct rollout {
    json_t *value;    /* NULL if there is none */
    int64_t revision; /* of its key */
    /* What the value claims; the release's number is 0 if it is illegible. */
    struct announcement announcement;
    enum phase phase;
};

#define AUTO_ROLLOUT __attribute__((cleanup(rollout_free)))

NEVER_NULL char *rollout_key(const char *app);
enum phase phase_named(const char *name);

/* Each replaces what `rollout` held. */
void rollout_parse(struct rollout *rollout, json_t *value, int64_t revision);
void rollout_in_view(struct rollout *rollout, const struct keyspace_view *view, const char *app);
void rollout_in_mirror(struct rollout *rollout, const char *app);
bool rollout_fetch(struct rollout *rollout, const char *app, char **error);
void rollout_free(struct rollout *rollout);

bool rollout_is_open(const struct rollout *rollout);
/* What nodes are to run; all zeros if a first release was rejected. */
struct fleet_release rollout_goal(const struct rollout *rollout);

/* Does nothing if another announcement has come, or the roll-out is that far or has ended. `node`
 * and `message` may be NULL. */
bool rollout_advance(const char *app, const struct rollout *known, enum phase phase,
                     const char *node, const char *message, char **error);

NEVER_NULL char *archive_name(const char *app, const char *hash);

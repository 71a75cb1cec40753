/* What a master and a node share. publisher.h and follower.h have the two sides. */
#pragma once

#include <molt/module.h>

#include "plugins/fleet/net/net.h"
#include "plugins/fleet/release/announcement.h"

/* ---- settings.c ---- */

struct fleet_settings {
    struct strings allow_links;

    struct strings publish;
    char *secret_key_file;
    struct secret_key secret_key;
    bool automatic;
    int64_t parallel, keep;

    struct strings follow;
    char *public_key_file;
    struct public_keys public_keys;
    char *name;
    millis lease;
};

/* settings_load sets this, `cluster` and `store` before any thread starts. They never change. */
extern struct fleet_settings settings;

bool settings_load(json_t *data, char **error);

/* ---- local.c ---- */

/* molt holds deploys while a source has this file. */
#define HOLD_FILE ".molt-hold"

extern molt_domain *fleet_domain;

/* A control method. Returns 0 or an enum molt_error. `app` and `result` may be NULL, and so
 * may `error`, here and for the status. */
int local_ask(const char *method, const char *app, json_t **result, char **error);
json_t *local_status(const char *app, char **error);
/* Of an app's status: whether the member is that string. */
bool status_says(const json_t *status, const char *member, const char *text);

bool is_stopped(const json_t *status);
/* Whether anyone holds deploys, as `molt hold` does. If so, `*why` says it. */
bool is_on_hold(const json_t *status, char **why);
/* The last event in which the app was rejected or failed: null if none, NULL if unknown. */
json_t *last_rejection(const char *app);

bool local_hold(const char *app, char **error);
/* Ends the fleet's own hold, if it has one: it is left over if its release was lost with a
 * supervisor. */
void local_drop_hold(const char *app);
/* As local_ask. With `deploy` this waits for the outcome, unless the app is still on hold. */
int local_release(const char *app, bool deploy, json_t **status, char **error);

struct app_paths {
    char *source, *snapshots;
    bool lone;
    struct strings left_out;
};

#define AUTO_PATHS __attribute__((cleanup(paths_free)))

/* As local_ask. MOLT_INVALID for an app that has no source and snapshots of its own. */
int local_paths(const char *app, struct app_paths *paths, char **error);
void paths_free(struct app_paths *paths);
int open_snapshot(const struct app_paths *paths, const char *snapshot);

/* A path in the fleet app's data directory. */
NEVER_NULL PRINTF(1, 2) char *own_path(const char *name, ...);
/* As replace_file. */
bool write_own_file(const char *path, const void *bytes, size_t length, bool durable, char **error);
/* What was saved for the app under that topic: an empty object if nothing was. */
json_t *notes_load(const char *app, const char *topic, char **error);
/* They outlast a power cut. */
bool notes_save(const char *app, const char *topic, const char *notes, char **error);

/* ---- presence.c ---- */

/* A thread's body. It wakes the threads when the lease comes or goes. */
void presence_run(void *unused);
/* 0 while there is none. */
int64_t presence_lease(void);
/* Gives the lease up, so that nobody waits for it to run out. After the threads have stopped. */
void presence_end(void);

/* ---- rollout.c ---- */

/* An app's roll-out, as etcd holds it. Under the fleet's prefix:
 *
 *   releases/APP       the sealed announcement and its phase; every node watches these
 *   nodes/NODE         that the node is up, and what it follows; on its lease
 *   reports/APP/NODE   what the node runs and does
 *   queue/APP/TICKET   a node that has a turn or waits for one; on its lease
 *
 * The master announces, and calls a roll-out complete. All between is the nodes' own doing. */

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
NEVER_NULL char *report_key(const char *app, const char *node);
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

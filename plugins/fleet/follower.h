/* A node's side of one app. follower.c decides; deploy.c carries a release out, in the steps of
 * staging.c and queue.c; report.c tells etcd. */
#pragma once

#include "plugins/fleet/fleet.h"

/* A release that this node does not run, and why not. */
struct failed_release {
    int64_t number;
    char *why;
};

struct follower {
    const char *app;

    /* Saved. */
    int64_t accepted; /* the number and signature of the newest announcement */
    char *signature;
    enum phase phase;             /* the furthest that it has been seen to come */
    struct fleet_release running; /* the last that went well here */
    char *snapshot;               /* this node's name for that, or NULL if the app was stopped */
    struct failed_release rejected;
    bool unsaved;

    struct failed_release refused; /* forgotten at a restart, as the cause may be the node's own */
    int64_t restored; /* the announcement after whose failure the source has been put back */

    struct rollout rollout;
    struct fleet_release goal;

    char *ticket; /* its key in the queue, or NULL */
    struct {
        char *value, *message; /* the first is NULL if etcd may not have it */
        int64_t lease, revision;
    } reported;
};

/* NULL if what was saved cannot be read. */
struct follower *follower_open(const char *app, char **error);
/* A thread's body, for a follower. */
void follower_run(void *context);
/* Whether to give up what is being done: the fleet stops, or the goal is another by now. */
bool is_overtaken(const struct follower *follower);

enum deploy_result {
    GOES_ON,   /* a step's success */
    PASSED,    /* it runs, and has passed probation if that was asked for */
    UNTRIED,   /* the source has it, but the app is stopped */
    REJECTED,  /* molt tried it, and it failed */
    REFUSED,   /* it never came so far */
    POSTPONED, /* by something that may pass, such as the store being down */
    OVERTAKEN,
};

enum deploy_purpose {
    ROLL_OUT,  /* takes a turn, and keeps it through probation */
    ROLL_BACK, /* takes a turn until the release is live */
    RESTORE,   /* takes none: molt has gone back by itself, and the source is to follow */
};

/* Deploys the goal, and sets `snapshot` if it passed; or restores what is `running`. Keeps the
 * turn, which the caller gives up once it has told the outcome. `*why` is set if it was rejected,
 * refused or postponed. */
enum deploy_result deploy(struct follower *follower, enum deploy_purpose purpose, char **why);

/* Waits until fewer nodes are ahead than the roll-out allows. False if overtaken. */
bool await_turn(struct follower *follower);
bool leave_queue(struct follower *follower, char **error);

/* Writes nothing unless something has changed. `message` may be NULL. */
bool report(struct follower *follower, const char *state, const char *message, char **error);
/* The same, where a failure is no reason to stop. */
void report_progress(struct follower *follower, const char *state);

/* ---- staging.c ---- */

struct release_staging {
    const char *app;
    const struct fleet_release *release;
    struct app_paths paths;
    int source, archive;
    int parent, directory; /* where it is unpacked */
    char *name;            /* of `directory` in `parent` */
};

#define AUTO_STAGING __attribute__((cleanup(staging_close)))

/* Fetches and checks it. `staging` is to be closed whatever the result. */
enum deploy_result staging_open(struct release_staging *staging, const char *app,
                                const struct fleet_release *release, char **why);
/* The source stays as it is. */
bool staging_unpack(struct release_staging *staging, char **error);
/* Brings the source to that content. What molt copied into the snapshot `live`, which may be NULL,
 * or an earlier release put there is removed if this one lacks it; nothing else is. */
bool staging_apply(const struct release_staging *staging, const char *live, char **error);
void staging_close(struct release_staging *staging);

/* Whether the last release to be applied was this one, and all of it. */
bool source_has(const char *app, const struct fleet_release *release);
/* A node keeps the archives that it may have to go back to, so that it needs no store for that. */
void prune_archives(const char *app, const struct fleet_release *running,
                    const struct announcement *announcement);

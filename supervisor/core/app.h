/* What molt does, with none of how: no system call and no clock. Facts come in through the
 * functions below, and actions go out through world.h.
 *
 * An app has at most one *live* generation and one *candidate*. A swap makes a candidate, takes it
 * through the stages of enum stage, and *retires* the old generation once the new one is ready.
 * Starting, deploying, recycling, rolling back and changing settings differ only in their cause.
 *
 * Every function here records its fact and then calls app_advance, which applies the rules until
 * nothing is left to do. Rules read state, not history, so an app that was saved and loaded again
 * simply goes on. Read swap.c first. */
#pragma once

#include "base/list.h"
#include "supervisor/settings/events.h"
#include "supervisor/settings/settings.h"

enum {
    SNAPSHOT_NAME_SIZE = 32,
    /* Beyond this many retired generations, the oldest loses the rest of its time to drain. */
    MOST_DRAINING = 3,
    /* A generation's `slot` while it has borrowed no sockets. */
    UNLENT = -1,
};

/* Something that can run. It is unset while `settings` is NULL. An app that runs in its source,
 * or has none, has the snapshot "". */
struct release {
    char snapshot[SNAPSHOT_NAME_SIZE];
    struct settings *settings;
};

enum cause {
    CAUSE_START,
    CAUSE_DEPLOY,
    CAUSE_SETTINGS,
    CAUSE_RECYCLE,
    CAUSE_ROLLBACK, /* asked for */
    CAUSE_FALLBACK, /* after a failure */
    CAUSE_RETRY,
    CAUSE_RELIEF, /* to answer clients that an earlier generation left waiting */
    CAUSES,
};

enum stage {
    STAGE_QUEUED,   /* for the apps it comes after, and for earlier generations to make room */
    STAGE_CHECKING, /* its snapshot against the manifest */
    STAGE_PREPARING,
    STAGE_LOADING,  /* a module, while the old generation still serves */
    STAGE_CLEARING, /* under "replace", for the old generation to go */
    STAGE_STARTING,
    STAGE_LIVE,
    STAGE_RETIRED,
    STAGES,
};

enum domain_state {
    DOMAIN_PREPARING, /* it runs the `prepare` command */
    DOMAIN_LOADING,
    DOMAIN_LOADED,
    DOMAIN_STARTING,
    DOMAIN_RUNNING,
    /* From here on it was told to go, or has failed already: its exit blames nobody. */
    DOMAIN_DRAINING,
    DOMAIN_STOPPING,
    DOMAIN_KILLED,
    DOMAIN_STATES,
};

enum app_state {
    APP_STOPPED,
    APP_STARTING,
    APP_RUNNING,
    APP_BACKOFF,
    APP_STOPPING,
    APP_FAILED,
    APP_STATES,
};

extern const char *const cause_names[CAUSES];
extern const char *const stage_names[STAGES];
extern const char *const domain_state_names[DOMAIN_STATES];
extern const char *const app_state_names[APP_STATES];

/* The world owns calls and waiters, and lends them until they are answered. */
struct call {
    TAILQ_ENTRY(call) link;
    struct app *app;
    struct domain *domain; /* NULL while it waits */
    uint64_t only_domain;  /* 0 for any */
};

TAILQ_HEAD(calls, call);

enum wait {
    WAIT_NEXT_SNAPSHOT,
    WAIT_SNAPSHOT,
    WAIT_SWAP,
    WAIT_DOWN,
};

struct waiter {
    TAILQ_ENTRY(waiter) link;
    enum wait wait;
};

struct domain {
    TAILQ_ENTRY(domain) link;
    struct generation *generation;
    uint64_t id;
    unsigned instance;
    enum domain_state state;
    bool prepares;
    bool active; /* it has been started, so it may affect the outside until it is gone */
    millis launched_at;
    millis deadline; /* for its present state */
    struct calls calls;
    unsigned call_count; /* in `calls` */
    unsigned calls_served;
    void *world;
};

struct generation {
    TAILQ_ENTRY(generation) link;
    struct app *app;
    unsigned number;
    struct release release;
    char place[SNAPSHOT_NAME_SIZE]; /* its directory in the store */
    enum cause cause;
    enum stage stage;
    TAILQ_HEAD(, domain) domains;
    int slot;
    bool force;     /* it may leave behind what the app wrote */
    bool checked;   /* its place is known to be fit to launch from */
    unsigned check; /* the check under way, or 0 */
    bool prepared;
    bool served;       /* it has been live */
    bool condemned;    /* it failed probation, and is live only until the fallback is */
    unsigned finished; /* instances that ended and are not to be restarted */
    char *done;        /* which, as a character for each instance number; NULL if none */
    millis live_at;
    millis proven_at; /* the end of probation; NEVER while it is not running */
    millis recycle_at;
    char *why; /* it began or, once retired, ended */
    void *world;
};

/* A wish for a snapshot of the source. */
struct wish {
    bool made;
    enum cause cause;
    bool insist; /* take the source as it is now, and swap even if nothing changed */
    bool force;
};

enum ending {
    NOT_ENDED,
    ENDED_WELL,
    ENDED_BADLY,
};

struct neighbours {
    struct app **apps;
    size_t count;
};

struct app {
    struct settings *settings; /* as configured; a generation keeps those it began with */
    struct neighbours needs, needed_by;

    /* What is wanted. */
    bool unbooted; /* it is configured, and app_boot has yet to say whether it is wanted */
    bool wanted;
    bool dormant; /* wanted, but only once a client comes */
    bool leaving; /* to stop as soon as nothing needs it */
    enum ending ending;
    int exit_status;
    struct wish wish, taking;

    /* What is. */
    struct generation *live, *candidate, *relief;
    TAILQ_HEAD(generations, generation) retired;
    TAILQ_HEAD(, waiter) waiters;
    struct calls calls;
    bool has_ports, paused, awaiting_client;
    millis used_at;

    /* What is remembered, also from one run of molt to the next. */
    unsigned generations;            /* the highest number so far */
    char source[SNAPSHOT_NAME_SIZE]; /* the source's latest snapshot */
    char place[SNAPSHOT_NAME_SIZE];  /* where the app runs or last ran */
    struct release newest;           /* what should run: the latest deploy or rollback */
    struct release latest;           /* what was live last, unless it failed probation */
    struct release previous;         /* what was live before that */
    struct release good;
    struct strings kept; /* snapshots that have been live, newest first */
    struct strings prepared;

    /* How it goes. */
    unsigned failures; /* in a row */
    unsigned restarts;
    unsigned reliefs; /* since the last swap */
    millis retry_at;
    bool retry_newest;
    unsigned shortages; /* deploys in a row that failed for lack of something */
    millis redeploy_at; /* when the last of them is tried again; 0 if it is not */
    char *last_error;
    char *refusal; /* why the source, as it is, does not run */

    /* Working state of app_advance. */
    unsigned checks;
    bool untidy, again, told_ready, told_stuck;
    enum app_state told_state;
    millis wake_at;
    void *world;
};

/* ---- Life ---- */

struct app *app_new(struct settings *settings);
/* Only once app_is_down, and out of every other app's neighbours. */
void app_free(struct app *app);
void app_advance(struct app *app);
void app_needs(struct app *app, struct app *other);
/* Empties the app's own lists of neighbours. */
void app_forget_neighbours(struct app *app);

/* ---- Verbs. A waiter, which may be NULL, is answered once, perhaps before the verb returns. ----
 */

/* Starts it, or not, as its `start` setting says. */
void app_boot(struct app *app, struct waiter *waiter);
void app_start(struct app *app, struct waiter *waiter);
void app_stop(struct app *app, struct waiter *waiter);
void app_restart(struct app *app, struct waiter *waiter);
/* Stops it once the apps that come after it are down. */
void app_leave(struct app *app);
/* Without `insist`, a source that is live already is left alone. */
void app_reload(struct app *app, bool insist, bool force, struct waiter *waiter);
void app_recycle(struct app *app, const char *why, struct waiter *waiter);
/* `snapshot` is the start of an id, or NULL for the one before the live one. */
void app_rollback(struct app *app, const char *snapshot, bool force, struct waiter *waiter);
void app_configure(struct app *app, struct settings *settings, struct waiter *waiter);
/* For the next generation, whenever one begins. The source must be the same. */
void adopt_settings(struct app *app, struct settings *settings);

/* ---- Facts ---- */

void app_source_changed(struct app *app);
void app_snapshot_taken(struct app *app, const char *snapshot);
void app_snapshot_failed(struct app *app, const char *why);
/* The source is half written; app_source_changed will follow. */
void app_snapshot_put_off(struct app *app);

enum check_outcome {
    CHECK_PASSED,
    CHECK_REFUSED,
    CHECK_DAMAGED,
};

/* `text` is the place if it passed, and else the reason. */
void app_checked(struct app *app, unsigned check, enum check_outcome outcome, const char *text);
void app_client_came(struct app *app);

void domain_loaded(struct domain *domain);
void domain_ready(struct domain *domain);
/* Its process never came, through no fault of the app's. Another domain is launched. */
void domain_withdraw(struct domain *domain);
/* It still runs, but is of no use. */
void domain_unhealthy(struct domain *domain, const char *why);
/* Its main process ended, with `status` as a shell gives it. Calls still in it are the world's to
 * settle first. `gone` follows when nothing that it started is left, and frees it. */
void domain_exited(struct domain *domain, int status, const char *why);
void domain_gone(struct domain *domain);

/* ---- Calls. Each ends in exactly one of call_finished, call_withdraw and world_refuse. ---- */

void app_call(struct app *app, struct call *call);
/* Whether a call would have to wait, as it does in the gap of a swap. */
bool app_keeps_calls_waiting(const struct app *app);
void call_finished(struct call *call);
void call_withdraw(struct call *call);
/* Its domain ended without reading it, so it may wait for another. Call this for the newest first.
 */
void call_unread(struct call *call);

/* ---- Questions ---- */

enum app_state app_state(const struct app *app);
bool app_is_down(const struct app *app);
/* The first app that it still waits for, or NULL. */
const struct app *app_blocker(const struct app *app);
/* Adds every snapshot and place that must not be pruned. */
void app_list_needed(const struct app *app, struct strings *needed);
bool has_snapshots(const struct settings *settings);
bool listens_on_a_path(const struct settings *settings);
bool is_one_shot(const struct settings *settings);
struct domain *find_domain(const struct app *app, uint64_t id);

/* Live, candidate, relief, then the retired; NULL gives the first and follows the last. */
struct generation *next_generation(const struct app *app, const struct generation *generation);
#define EACH_GENERATION(item, app)                                                                 \
    for (struct generation * (item) = NULL; ((item) = next_generation(app, item));)

/* ---- For whoever loads a saved app ---- */

void release_set(struct release *release, const char *snapshot, struct settings *settings);
bool release_equal(const struct release *a, const struct release *b);
void set_snapshot_name(char name[static SNAPSHOT_NAME_SIZE], const char *text);
struct generation *generation_new(struct app *app, const struct release *release, enum cause cause);
struct domain *domain_new(struct generation *generation, enum domain_state state);
void call_place(struct call *call, struct domain *domain);
void wish_for(struct app *app, struct wish wish);

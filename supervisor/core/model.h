/* What the core knows: apps, their generations, and the domains of those.
 *
 * Anyone may read these structures, and only the core writes them, apart from each `world`. The
 * numbers of an enumeration that spells them out are in saved records, and never change. */
#pragma once

#include "base/list.h"
#include "supervisor/settings/events.h"
#include "supervisor/settings/settings.h"

enum {
    SNAPSHOT_NAME_SIZE = 32,
    /* Beyond this many retired generations, the oldest loses the rest of its time to drain. */
    MOST_DRAINING = 3,
    /* Those, and the live, candidate and backlog generations. */
    MOST_WITH_SOCKETS = MOST_DRAINING + 3,
    /* A generation's `slot` while it has borrowed none. */
    NO_SOCKETS = -1,
};

/* Something that can run. It is unset while `settings` is NULL. An app that runs in its source,
 * or has none, has the snapshot "". */
struct release {
    char snapshot[SNAPSHOT_NAME_SIZE];
    struct settings *settings;
};

enum cause {
    CAUSE_START = 0,
    CAUSE_DEPLOY = 1,
    CAUSE_SETTINGS = 2,
    CAUSE_RECYCLE = 3,
    CAUSE_ROLLBACK = 4, /* asked for */
    CAUSE_FALLBACK = 5, /* after a failure */
    CAUSE_RETRY = 6,
    CAUSE_BACKLOG = 7, /* to answer clients that an earlier generation left waiting */
    CAUSES,
};

enum stage {
    STAGE_QUEUED = 0,   /* for earlier generations to make room */
    STAGE_CHECKING = 1, /* its snapshot against the manifest */
    STAGE_PREPARING = 2,
    STAGE_LOADING = 3,  /* a module, while the old generation still serves */
    STAGE_CLEARING = 4, /* under "replace", for the old generation to go */
    STAGE_STARTING = 5,
    STAGE_LIVE = 6,
    STAGE_RETIRED = 7,
    STAGES,
};

enum domain_state {
    DOMAIN_PREPARING = 0, /* it runs the `prepare` command */
    DOMAIN_LOADING = 1,
    DOMAIN_LOADED = 2,
    DOMAIN_STARTING = 3,
    DOMAIN_RUNNING = 4,
    /* From here on it was told to go, or has failed already: its exit blames nobody. */
    DOMAIN_DRAINING = 5,
    DOMAIN_STOPPING = 6,
    DOMAIN_KILLED = 7,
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
    WAIT_NEXT_SNAPSHOT = 0,
    WAIT_SNAPSHOT = 1,
    WAIT_SWAP = 2,
    WAIT_DOWN = 3,
    WAIT_PORTS = 4,
};

/* Someone who waits for a verb's outcome. */
struct waiter {
    TAILQ_ENTRY(waiter) link;
    enum wait wait;
    /* Called once, from within the core. `failure` is NULL on success. */
    void (*answer)(struct waiter *waiter, struct app *app, const char *failure);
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
    millis deadline;        /* for its present state */
    unsigned failed_checks; /* of its health, in a row */
    struct calls calls;
    unsigned call_count; /* in `calls` */
    unsigned calls_served;
    struct domain_world *world;
};

struct generation {
    TAILQ_ENTRY(generation) link;
    struct app *app;
    unsigned number;
    struct release release;
    char run_directory[SNAPSHOT_NAME_SIZE]; /* its name in the store */
    enum cause cause;
    enum stage stage;
    TAILQ_HEAD(, domain) domains;
    int slot;       /* which of the app's sets of sockets it has borrowed */
    bool force;     /* it may leave behind what the app wrote */
    bool checked;   /* its run directory is known to be fit to launch from */
    unsigned check; /* the check under way, or 0 */
    bool prepared;
    bool served;           /* it has been live */
    bool failed_probation; /* it is live only until the fallback is */
    unsigned finished;     /* instances that ended and are not to be restarted */
    char *done;            /* which, as a character for each instance number; NULL if none */
    millis live_at;
    millis proven_at; /* the end of probation; NEVER while it is not running */
    millis recycle_at;
    char *why; /* it began or, once retired, ended */
    struct generation_world *world;
};

/* ---- The parts of an app ---- */

enum ending {
    NOT_ENDED = 0,
    ENDED_WELL = 1,
    ENDED_BADLY = 2,
};

/* Whether it should run. */
struct app_intent {
    bool awaits_boot; /* it is new to the config, and app_apply has yet to come */
    bool wanted;
    bool dormant; /* wanted, but only once a client comes */
    bool leaving; /* to stop as soon as nothing needs it */
    bool removed; /* from the config; it is freed once it is down */
    enum ending ending;
    int exit_status;
};

/* What keeps a change to the source from being deployed. */
enum obstacle {
    NO_OBSTACLE,
    OBSTACLE_HOLD,
    OBSTACLE_FAILED_HOLD,
    OBSTACLE_MISSING,
    OBSTACLE_HOLD_FILE,
    OBSTACLE_NOT_QUIET,
    OBSTACLE_WRITER,
    OBSTACLE_SELF_TRIGGER,
};

/* The signs that an app triggers its own deploys. */
struct self_trigger {
    bool starting;       /* there is a candidate */
    bool while_starting; /* the pending change came then */
    millis last_deploy;  /* or the end of its start; 0 if there was none */
    uint64_t files;      /* a hash of the names that changed for it */
    unsigned score;
    char *blamed; /* the file for which the app was last slowed down */
};

/* Whether the source is whole. */
struct source_state {
    unsigned holds;
    bool hold_failed; /* and nothing has changed since */
    bool pending;     /* there are changes that no snapshot covers */
    bool whole;       /* the last of them is known to complete a deploy */
    bool was_whole;   /* so was the last that a snapshot covers */
    millis first_change, last_change;
    enum obstacle obstacle;
    millis look_at, not_before;
    millis recheck; /* the last wait for something that no event announces */
    struct self_trigger self_trigger;
};

struct snapshot_request {
    bool made;
    enum cause cause;
    bool insist; /* take the source as it is now, and swap even if nothing changed */
    bool force;
};

/* The way from the source to a candidate. */
struct deploy_state {
    struct snapshot_request requested, in_progress;
    char *refusal;      /* why the source, as it is, does not run */
    unsigned shortages; /* deploys in a row that failed for lack of something */
    millis retry_at;    /* when the last of them is tried again; 0 if it is not */
};

/* What it has run. This lasts from one run of molt to the next. */
struct app_releases {
    unsigned generations;                     /* the highest number so far */
    char source_snapshot[SNAPSHOT_NAME_SIZE]; /* the last one taken */
    char run_directory[SNAPSHOT_NAME_SIZE];   /* where the app runs or last ran */
    struct release desired;                   /* the last deploy or rollback */
    struct release last_live;                 /* unless it failed probation */
    struct release before_last_live;          /* only while there is no last good one */
    struct release last_good;
    struct strings kept;     /* snapshots that have been live, the last one first */
    struct strings prepared; /* snapshots for which `prepare` has run */
    bool needs_prune;
};

struct backoff_state {
    unsigned failures; /* in a row */
    unsigned restarts;
    millis retry_at;
    bool retry_desired; /* and not just whatever is live */
    char *last_error;
};

struct port_state {
    bool open, paused, awaiting_client;
    bool opening; /* for an app that starts on demand: they are not there yet */
    millis used_at;
    unsigned backlog_generations; /* since the last swap */
};

struct recycle_state {
    int64_t next_time, last_time; /* of `recycle.at`, in the wall clock's seconds; 0 if none */
    millis look_at;               /* the wall clock, next */
    millis for_memory_at;
};

/* What app_advance keeps between its rules, and from one call to the next. */
struct advance_state {
    bool again;
    millis wake_at;
    unsigned checks; /* so far */
    /* What its neighbours last heard. */
    enum app_state told_state;
    bool told_ready, told_stuck;
};

struct neighbours {
    struct app **apps;
    size_t count;
};

struct app {
    struct settings *settings; /* as configured; a generation keeps those it began with */
    struct neighbours needs, needed_by;
    /* The backlog generation answers clients that a retired one left in its sockets' queue. */
    struct generation *live, *candidate, *backlog;
    TAILQ_HEAD(generations, generation) retired;
    TAILQ_HEAD(, waiter) waiters;
    struct calls calls;

    struct app_intent intent;
    struct source_state source;
    struct deploy_state deploy;
    struct app_releases releases;
    struct backoff_state backoff;
    struct port_state ports;
    struct recycle_state recycling;
    struct advance_state work;
    struct app_world *world;
};

/* Live, candidate, backlog, then the retired; NULL gives the first and follows the last. */
struct generation *next_generation(const struct app *app, const struct generation *generation);
#define EACH_GENERATION(item, app)                                                                 \
    for (struct generation * (item) = NULL; ((item) = next_generation(app, item));)

static inline const struct settings *settings_of(const struct domain *domain)
{
    return domain->generation->release.settings;
}

static inline struct app *app_of(const struct domain *domain)
{
    return domain->generation->app;
}

/* What an app has in the world. */
#pragma once

#include "supervisor/core/world.h"
#include "supervisor/state/journal.h"
#include "supervisor/wiring/supervisor.h"

struct app_io {
    const char *name; /* first, to be the key of the index */
    TAILQ_ENTRY(app_io) link;
    TAILQ_ENTRY(app_io) changed_link;
    TAILQ_ENTRY(app_io) turn_link;
    struct app *app;
    struct settings *next_settings; /* applied, and still in the backlog */
    bool changed;                   /* since it was last saved */
    bool awaits_turn;
    bool removed;  /* from the config; it goes once it is down */
    bool guest;    /* a client added it; it is in no config */
    unsigned busy; /* things in progress that point here */
    struct event *timer;
    struct journal_record record;
    uint64_t remembered; /* a hash of its state.json */
    bool failed_to_remember;

    /* Each is made when it is first needed. */
    struct app_log *log;
    struct store *store;
    struct watcher *watcher;
    struct ports *ports;
    struct data *data;
    struct hooks *hooks;
    struct event *progress;
    struct held *held;

    json_t *owners; /* under root: for each snapshot, who controlled the source */
    unsigned holds;
    bool half_deployed; /* a hold has failed, and no snapshot has begun since */
    int front;
    time_t recycle_time; /* the next of `recycle.at`; 0 if not worked out */
    time_t recycled_time;
    millis recycled_for_memory_at;
};

struct generation_io {
    char *version;        /* a module's own */
    struct draft *draft;  /* a candidate's writes to domain data */
    int64_t draft_growth; /* what they would add to it */
    char *loaded;         /* the runner's answer to `load` */
    char *shipped_data;   /* first values from the source */
    struct sharing *sharing;
};

TAILQ_HEAD(app_list, app_io);
extern struct app_list apps; /* in the config's order */
#define EACH_APP(io) EACH (io, &apps)

static inline struct app_io *io_of(const struct app *app)
{
    return app->world;
}

static inline const struct settings *configured_settings(const struct app_io *io)
{
    return io->next_settings ? io->next_settings : io->app->settings;
}

/* ---- apps.c ---- */

struct app_io *add_app(struct settings *settings);
/* Also one that is being removed. */
struct app_io *find_app(const char *name);
void link_neighbours(void);
void mark_changed(struct app_io *io);
/* The next app that has changed, which then counts as unchanged; NULL if none. */
struct app_io *take_changed(void);
void free_app(struct app_io *io);
NEVER_NULL char *app_directory(const struct app_io *io);
struct generation_io *generation_io(struct generation *generation);

/* ---- deploys.c ---- */

/* The app whose source and snapshots these settings run; NULL if that leader is gone. */
struct app_io *leader_of(struct app_io *io, const struct settings *settings);
struct store *store_of(struct app_io *io);
/* Follows the app's present settings. */
void watch_source(struct app_io *io, struct settings *settings);
/* So that a shutdown need not wait for the snapshots that they wait for. */
void drop_foreseen_templates(void);
void link_current(const struct generation *live);
void tell_followers(const struct app *leader);
/* Under root and with no `user`, who runs that snapshot; else molt's own user. */
bool default_user(struct app_io *io, const struct settings *settings, const char *snapshot,
                  uid_t *uid, char **error);

/* ---- site.c ---- */

/* A candidate that ran as another user took it over. */
void return_data_directory(const struct generation *live);

/* ---- sockets.c ---- */

void switch_clients(struct generation *live);
void resume_ports(struct app_io *io, const json_t *saved);

/* ---- data.c ---- */

/* `generation` is the asker's, or NULL. With no `key`, all of them as an object. */
bool data_get(struct app_io *io, struct generation *generation, const char *key,
              struct buffer *value, char **error);
bool data_set(struct app_io *io, struct generation *generation, const char *key, struct slice value,
              char **error);
void publish_data(struct generation *live);
void resume_draft(struct generation *generation, int fd);

/* ---- events.c, hooks.c, recycling.c ---- */

PRINTF(2, 3) void warn(struct app_io *io, const char *text, ...);
/* Events are told at the end of the turn, so that a restart never waits for its own report. False
 * if there were none. */
bool tell_events(void);
void run_hook(struct app_io *io, enum event_kind kind, const char *event_json);
void review_recycling(void);

/* ---- held.c ---- */

/* A crashed runner that waits for a debugger. */
struct held {
    struct app_io *io;
    struct tree *tree;
    uint64_t id, domain;
};

/* Ends it once the app is told to stop. */
void review_held(struct app_io *io);
void held_save(struct buffer *out, const struct held *held);
void held_resume(struct app_io *io, const json_t *saved);

/* ---- tickets.c ---- */

/* Someone who waits for a verb's outcome: a client, or else a callback. */
struct ticket {
    struct waiter waiter;
    struct request *request;
    bool wants_progress;
    void (*done)(void *context, const char *app, const char *failure);
    void *context;
};

struct waiter *ticket_for(struct request *request, bool wants_progress);
struct waiter *ticket_calling(void (*done)(void *context, const char *app, const char *failure),
                              void *context);
void show_progress(struct app_io *io);
json_t *tickets_save(const struct app *app);
void tickets_resume(struct app *app, const json_t *saved);

/* ---- status.c ---- */

const char *shown_state(const struct domain *domain);
void add_app_status(struct buffer *out, struct app_io *io, bool usage);
/* Of every app, if `only` is NULL. */
void answer_status(struct request *request, struct app_io *only, bool usage);
/* Before this supervisor ends: answers that take many turns are given now. */
void finish_statuses(void);

/* ---- remembering.c ---- */

/* Settings that a saved object names by their index in its list. */
struct settings_table {
    struct settings **items;
    size_t count;
};

#define AUTO_TABLE __attribute__((cleanup(table_free)))

/* Adds them if need be. */
size_t table_index(struct settings_table *table, struct settings *settings);
void load_snapshot_name(char name[static SNAPSHOT_NAME_SIZE], const json_t *saved,
                        const char *member);
/* Adds nothing for an unset release. */
void release_save(struct buffer *out, const char *name, const struct release *release,
                  struct settings_table *table);
void release_load(struct release *release, const json_t *saved, const struct settings_table *table);
void table_save(struct buffer *out, const struct settings_table *table);
/* A text equal to that of `known` gives `known`. One that no longer parses gives NULL. */
struct settings_table table_load(const json_t *saved, struct settings *known);
void table_free(struct settings_table *table);

/* What an app carries from one run of molt to the next. */
void memory_save(struct buffer *out, const struct app_io *io, struct settings_table *table);
void memory_load(struct app_io *io, const json_t *saved, const struct settings_table *table);
/* The same, to and from its state.json. */
void remember(struct app_io *io);
void recall(struct app_io *io);

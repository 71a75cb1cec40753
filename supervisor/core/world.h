/* All that the core asks of the world. supervisor/world is the real one; the tests have one with
 * a fake clock. None of these tells the core anything but by its result: the rest comes later, as
 * facts. */
#pragma once

#include "supervisor/core/app.h"

/* ---- Time ---- */

millis world_now(void);
/* From 0 to `most`. */
millis world_jitter(millis most);
/* Call app_advance then, in place of any time asked for before. The app may have changed. */
void world_wake_at(struct app *app, millis time);
/* Whether a domain may be launched or stopped now. If not, app_advance follows in its turn. */
bool world_has_time(struct app *app);

/* In milliseconds. It may jump. */
int64_t world_wall_clock(void);
/* In the wall clock's seconds, the first of the local `times` after `now`. One that is `last` over
 * again, since the clocks went back, does not count. */
int64_t world_next_time(const struct strings *times, int64_t now, int64_t last);
struct label world_time_of_day(int64_t time);

/* ---- Apps ---- */

struct app_event {
    enum event_kind kind;
    unsigned generation;  /* 0 if none */
    const char *snapshot; /* NULL if none */
    uint64_t domain;      /* 0 if none */
    const char *cause;    /* why the generation began: "deploy", "recycle"...; NULL if none */
    const char *message;
};

void world_report(struct app *app, const struct app_event *event);
/* NULL if there is none. */
struct app *world_find_app(const char *name);
/* Ends molt as a whole, with that exit status. */
void world_shut_down(int status, const char *why);

/* ---- Sources ---- */

struct source_changes {
    millis first_trigger; /* of those that ask for a deploy; 0 if none */
    millis last;          /* of any; 0 if none */
    bool whole, partial;  /* what the last one that tells says of the deploy; perhaps neither */
};

struct source_view {
    bool missing, hold_file;
    bool unsure; /* it may be changing unseen */
};

/* Watches it, if there is one, as the app's settings now say. */
void world_watch_source(struct app *app);
/* Those since this was last asked, up to this moment. */
struct source_changes world_source_changes(struct app *app);
/* app_source_touched follows any change to this, if the app's `watch` is on. */
struct source_view world_source_view(struct app *app);
bool world_source_has_writer(struct app *app);
/* If the changes that no snapshot covers are to a few files that are not code, a hash of their
 * names, with one of them in `*file`; else 0. */
uint64_t world_source_data_files(struct app *app, const char **file);
/* Every change so far is dealt with. */
void world_source_covered(struct app *app);

/* ---- Snapshots ---- */

struct check_request {
    struct app *owner;         /* of the snapshot */
    struct settings *settings; /* that say what its run directory is like */
    const char *current;       /* the run directory that is left for it, or "" */
    unsigned generation;       /* whose run directory it is */
    bool force;
};

/* Looking a user up can take seconds. While these are false, app_advance follows when it is over.
 * A user who cannot be found shows in the failure of whatever is done next. */
bool world_knows_app_user(struct app *app);
bool world_knows_user(struct generation *generation);

/* Unless it fails at once, answered by app_snapshot_taken, _failed or, if `patient`, _met_writer.
 */
bool world_take_snapshot(struct app *app, bool force, bool patient, struct failure *failure);
/* Unless it fails at once, answered by app_check_passed or _failed, with generation->check. */
bool world_check(struct generation *generation, const struct check_request *request,
                 struct failure *failure);
/* `needed` are the snapshots and run directories to keep. */
void world_prune(struct app *app, const struct strings *needed);

/* ---- Domains and generations ---- */

/* For a domain. None is ever given twice. */
uint64_t world_new_id(void);
/* Unless it fails, gives the domain its `world`. A command starts at once; a module only loads. */
bool world_launch(struct domain *domain, struct failure *failure);
void world_start(struct domain *domain);
void world_stop(struct domain *domain, const char *why);
void world_kill(struct domain *domain);
/* Goes on with a failure's text: with its last output and, if it has `timed_out` while starting,
 * with what it has yet to show. */
void world_explain(const struct domain *domain, bool timed_out, struct failure *failure);

/* It is live now: its clients, its data and the `current` link follow. */
void world_promote(struct generation *generation);
/* It is about to be freed. */
void world_free_generation(struct generation *generation);

/* False if its domain serves no methods. */
bool world_deliver(struct call *call);
void world_refuse(struct call *call, const char *why);

/* ---- Sockets. The *front* is the slot where clients now arrive. ---- */

/* Gives a slot of sockets for the generation, or NO_SOCKETS. */
int world_lend(struct generation *generation, bool take_front, struct failure *failure);
/* A slot in which clients wait and that no generation has, or NO_SOCKETS. */
int world_lend_backlog(struct app *app, const struct settings *settings);
void world_drop_backlog(struct app *app);
/* Until world_unpause, new clients are kept from the generation with these settings, and not
 * refused. They may then be waiting in another slot, which `live`, if there is one, gets for its
 * own. */
void world_pause(struct app *app, const struct settings *settings);
int world_unpause(struct app *app, const struct generation *live);
/* NO_SOCKETS asks about the front. */
bool world_clients_queued(struct app *app, int slot);
bool world_clients_connected(struct app *app, int slot);

enum listening {
    LISTENING,       /* app_client_came follows */
    LISTENING_LATER, /* app_advance follows, to ask again */
    CANNOT_LISTEN,
};

/* Opens the ports if need be. */
enum listening world_await_client(struct app *app);
void world_close_ports(struct app *app);

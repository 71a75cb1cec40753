/* A world with a fake clock, in which processes are records and every delay is drawn from a seed.
 * It checks the core's promises as it carries out each action. */
#pragma once

#include "supervisor/core/world.h"

enum {
    MOST_CONTENTS = 512,
    FAKE_APPS = 3,
};

/* How a snapshot behaves when it is run. */
enum behaviour {
    WORKS,
    FAILS_TO_LAUNCH,
    EXITS_EARLY,
    HANGS,
    CRASHES_LATER,
    IGNORES_STOP,
    FAILS_TO_PREPARE,
    BEHAVIOURS,
};

struct app_world {
    struct app *app;
    millis wake_at;
    bool awaits_turn;
    int content; /* what the source holds; snapshot "7" is content 7 */
    bool stored[MOST_CONTENTS];
    int good;                      /* as the events have told it; -1 if none */
    struct source_changes changes; /* that the core has not asked for */
    unsigned holds;
    bool writer, hold_file;
    bool unfinished;     /* a hold's changes, until it succeeds or others follow */
    uint64_t data_files; /* what world_source_data_files gives */
    unsigned slots_lent;
    unsigned launches;
    unsigned events[EVENT_KINDS];
};

struct fake_world {
    millis now;
    bool faults; /* snapshots fail, stores are damaged, clients linger */
    bool shutting_down;
    int exit_status;
    millis clock_offset; /* of the wall clock */
    bool outage;         /* nothing can start, whatever its behaviour */
    enum behaviour behaviours[MOST_CONTENTS];
    int contents;
    struct app_world apps[FAKE_APPS];
    unsigned open_calls, open_waiters, processes, calls_run;
    char *last_failure; /* of the waiter answered last; NULL for success */
};

extern struct fake_world world;

void world_open(unsigned seed);
/* Shuts every app down, and checks that nothing is left over or unanswered. */
void world_close(void);
unsigned draw(unsigned bound);

/* A module with the defaults of the manual. The caller drops it. */
struct settings *fake_settings(void);
struct app_world *fake_app(size_t index, struct settings *settings);

/* These put new content in the source, tell the app, and return the content's number. The second
 * is known to be whole. */
int write_source(struct app_world *fake, enum behaviour behaviour, bool whole);
int deploy(struct app_world *fake, enum behaviour behaviour);
/* The same content again. */
void touch_source(struct app_world *fake, bool whole);
void begin_hold(struct app_world *fake);
void finish_hold(struct app_world *fake, bool succeeded);
/* Saves every app, frees it, and resumes it. Only an upgrade keeps waiters and calls. */
void replace_supervisor(bool upgrade);
void boot_app(struct app_world *fake);
struct waiter *new_waiter(void);
void make_call(struct app_world *fake);
/* One of the app's domains, or NULL if it has none. */
struct domain *some_domain(const struct app_world *fake);
void crash(struct domain *domain, int status);
void pass_time(millis duration);
/* The content of the live generation, or -1. */
int live_content(const struct app_world *fake);

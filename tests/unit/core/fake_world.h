/* A world with a fake clock, in which processes are records and every delay is drawn from a seed.
 * It checks the core's promises as it carries out each action. */
#pragma once

#include "supervisor/core/world.h"

enum {
    MOST_CONTENTS = 512,
    FAKE_APPS = 2,
};

/* How a snapshot behaves when it is run. */
enum temper {
    WORKS,
    FAILS_TO_LAUNCH,
    EXITS_EARLY,
    HANGS,
    CRASHES_LATER,
    IGNORES_STOP,
    FAILS_TO_PREPARE,
    TEMPERS,
};

struct fake_app {
    struct app *app;
    millis wake_at;
    bool awaits_turn;
    int content; /* what the source holds; snapshot "7" is content 7 */
    bool stored[MOST_CONTENTS];
    int good; /* as the events have told it; -1 if none */
    unsigned slots_lent;
    unsigned launches;
    unsigned events[EVENT_KINDS];
};

struct fake_world {
    millis now;
    bool mischief; /* snapshots fail, stores are damaged, clients linger */
    bool outage;   /* nothing can start, whatever its temper */
    enum temper tempers[MOST_CONTENTS];
    int contents;
    struct fake_app apps[FAKE_APPS];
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
struct fake_app *fake_app(size_t index, struct settings *settings);

/* Puts new content in the source, tells the app, and returns the content's number. */
int deploy(struct fake_app *fake, enum temper temper);
struct waiter *new_waiter(void);
void make_call(struct fake_app *fake);
/* One of the app's domains, or NULL if it has none. */
struct domain *some_domain(const struct fake_app *fake);
void crash(struct domain *domain, int status);
void pass_time(millis duration);
/* The content of the live generation, or -1. */
int live_content(const struct fake_app *fake);

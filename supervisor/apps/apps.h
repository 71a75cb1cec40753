/* The list of apps, and what each app, generation and domain holds outside the core. */
#pragma once

#include "supervisor/core/world.h"
#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"
#include "supervisor/state/journal.h"

struct app_world {
    const char *name; /* first, to be the key of the index */
    struct app *app;
    TAILQ_ENTRY(app) link, changed_link, turn_link;
    bool changed; /* since it was last saved */
    bool awaits_turn;
    bool guest;                     /* a client added it; it is in no config */
    unsigned pins;                  /* things in progress that point to it */
    struct settings *next_settings; /* from a config that is still being applied */
    struct event *timer;
    struct app_log *log;

    struct journal_record record;
    uint64_t file_hash; /* of its state.json; 0 if that is to be written */
    bool file_failed;
    json_t *owners; /* under root: for each snapshot, who controlled the source */

    struct lane lookup_lane;
    /* Each is made when it is first needed. */
    struct lookup *lookup;
    struct store *store;
    struct watcher *watcher;
    struct ports *ports;
    struct data *data;
    struct hooks *hooks;
    struct held_runner *held;
};

struct generation_world {
    struct lookup *lookup;
    bool owed_data_directory; /* once the lookup is done */
    char *version;            /* a module's own */
    char *loaded;             /* the runner's answer to `load` */
    char *shipped_data;       /* first values from the source */
    struct draft *draft;      /* a candidate's writes to domain data */
    int64_t draft_growth;     /* what they would add to it */
    struct sharing *sharing;
};

struct domain_world {
    struct tree *tree;
    bool ended; /* its main process */
    uid_t uid;
    struct capture *capture; /* NULL if it has the terminal */
    struct handover *handover;

    struct checks *checks; /* NULL before they begin, and once there are none to make */
    int notify_fd;
    struct event *notify_watch;
    bool notified;

    struct orders *orders; /* NULL for a command without `methods` */
    struct order *step;    /* `load` or `start` */
    struct client *requests;
    json_t *handles; /* those that it has issued, each with its number of holders */

    struct fork *fork;  /* while its process is still to come from a template */
    pid_t template_pid; /* of the one that it came from, or 0 */
};

TAILQ_HEAD(app_list, app);
extern struct app_list apps; /* in the config's order */
#define EACH_APP(item)                                                                             \
    for (struct app * (item) = TAILQ_FIRST(&apps); (item); (item) = TAILQ_NEXT(item, world->link))

struct app *add_app(struct settings *settings);
/* Also one that is being removed. */
struct app *find_app(const char *name);
/* With the nearest spelling. */
NEVER_NULL char *describe_unknown_app(const char *name);
void link_neighbours(void);
/* A removed app is freed once it is down and nothing pins it. */
void pin_app(struct app *app);
void unpin_app(struct app *app);
bool app_can_be_freed(const struct app *app);
void free_app(struct app *app);

/* What is saved at the end of the turn. */
extern bool supervisor_changed;
void mark_changed(struct app *app);
/* The next app that has changed, which then counts as unchanged; NULL if none. */
struct app *take_changed(void);

NEVER_NULL char *app_directory(const struct app *app);
struct store *store_of(struct app *app);
struct generation_world *generation_world(struct generation *generation);
PRINTF(2, 3) void warn(struct app *app, const char *text, ...);

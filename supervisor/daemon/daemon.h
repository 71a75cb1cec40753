/* The life of molt as a whole: its config, its keeper, its upgrade and its end. */
#pragma once

#include "supervisor/apps/apps.h"
#include "supervisor/config/config.h"
#include "supervisor/control/peer.h"
#include "supervisor/keeper/protocol.h"
#include "supervisor/logs/own_log.h"

enum {
    /* A supervisor takes over from one whose records have a format in this range. */
    OLDEST_RECORD_FORMAT = 2,
    RECORD_FORMAT = 2,
};

struct supervisor {
    const char *program;
    pid_t keeper;
    json_t *origin;        /* for config_load */
    struct config *config; /* as last applied, without its apps */
    bool shutting_down;
    int exit_status;
    int unsaved; /* the errno for which the records are out of date; 0 if they are not */
};

extern struct supervisor supervisor;

/* ---- keeper_link.c ---- */

void link_init(void);
void link_listen(void);
/* Queued until link_flush. `fd` is attached unless it is -1. */
void link_tell(enum keeper_operation operation, int subject, int value, int fd);
void link_flush(void);
/* Once the state that the exits led to has been saved. */
void link_acknowledge_exits(void);

/* ---- answers.c ---- */

/* `result` is JSON, or NULL. */
void answer_once_saved(struct request *request, const char *result);
/* After the records have been written, or could not be. */
void send_answers(void);

/* ---- config.c ---- */

/* Off the loop. `done` takes the config over, or gets NULL and the error. */
void read_config(json_t *origin,
                 void (*done)(void *context, struct config *config, const char *error),
                 void *context);
/* Takes the config over, and puts what it says of molt itself into effect. */
void configure_supervisor(struct config *config);
/* For a watch on molt's own files. */
void log_watch_warning(void *unused, const char *message);

/* ---- apply.c ---- */

bool apply_at_start(char **error);
/* Reads the config again, and changes everything or, on an error, nothing. The outcome goes to
 * `request` or, where nobody waits for it, to the log with `why`. */
void apply_config(struct request *request, const char *why);
/* Whether an `apply` is unanswered, or apps are still to be started or changed. */
bool apply_in_progress(void);
/* The second of those, which no app's record tells. */
bool apply_has_changes_left(void);

/* ---- guests.c: apps that a client adds and removes. These answer the request. ---- */

void add_guest(json_t *origin, struct request *request);
void remove_guest(struct app *app, struct request *request);
/* The app is about to be freed, or the config has taken its name over. */
void forget_guest(struct app *app);
/* Whether an `add` or a `remove` is unanswered, which no record tells. */
bool guests_pending(void);

/* ---- shutdown.c ---- */

void begin_shutdown(int exit_status, const char *why);
void force_shutdown(const char *why);
void answer_after_shutdown(struct request *request);
/* After each turn. Once it is true, finish_shutdown must follow. */
bool shutdown_is_over(void);
void finish_shutdown(void);

/* ---- upgrade.c ---- */

void begin_upgrade(const char *program, struct request *request);
/* After each turn. Once it is true, everything is saved; if it is still true, finish_upgrade
 * follows. */
bool upgrade_is_ready(void);
void finish_upgrade(void);
void upgrade_save(struct buffer *out);
void upgrade_resume(const json_t *saved, bool upgraded);
/* `molt-supervisor --can-take-over`, run by the supervisor that is in charge. */
int check_takeover(const char *state_directory, const char *record_format);
int open_runner(char **error);

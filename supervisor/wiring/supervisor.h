/* The supervisor as a whole. This directory is the core's world: it joins the core to the parts
 * that make system calls, and holds no policy of its own. */
#pragma once

#include "supervisor/config/config.h"
#include "supervisor/control/peer.h"
#include "supervisor/keeper/protocol.h"
#include "supervisor/logs/own_log.h"
#include "supervisor/loop/loop.h"

/* Kept descriptors that a successor must find without a record. */
enum {
    JOURNAL_FD = KEEPER_FIRST_KEPT,
    RUNNER_FD, /* so that installing a new molt changes nothing until the upgrade */
};

struct supervisor {
    const char *program;
    pid_t keeper;
    int null_fd;
    json_t *origin; /* for config_load */

    /* From the config. */
    struct strings config_files;
    bool watch_config;
    char *log_level, *control_group;
    millis shutdown_timeout;

    bool shutting_down;
    int exit_status;
    bool unsaved; /* the supervisor's own record is out of date */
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

/* ---- apply.c ---- */

bool apply_at_start(char **error);
/* Reads the config again, and changes everything or, on an error, nothing. The outcome goes to
 * `request` or, where nobody waits for it, to the log with `why`. */
void apply_config(struct request *request, const char *why);
void apply_supervisor_settings(void);
bool apply_in_progress(void);
/* Whether a config has been read, and its asker has yet to hear what came of it. */
bool apply_is_reading(void);
/* Whether apps are still to be started or changed, which no record tells. */
bool apply_has_backlog(void);

/* ---- shutdown.c ---- */

void begin_shutdown(int exit_status, const char *why);
void force_shutdown(const char *why);
bool shutdown_is_forced(void);
void answer_after_shutdown(struct request *request);
void advance_shutdown(void);

/* ---- saving.c, resuming.c, upgrade.c ---- */

enum {
    /* A supervisor takes over from one whose records have a format in this range. */
    OLDEST_RECORD_FORMAT = 2,
    RECORD_FORMAT = 2,
};

/* No app can have this name. */
#define OWN_RECORD "(supervisor)"

/* With `leaving`, also all that is in transit. */
void save_changes(bool leaving);
bool resume(const json_t *records, bool upgraded, char **error);

void begin_upgrade(const char *program, struct request *request);
void advance_upgrade(void);
json_t *upgrade_save(void);
void upgrade_resume(const json_t *saved, bool upgraded);
/* `molt-supervisor --can-take-over`, run by the supervisor that is in charge. */
int check_takeover(const char *state_directory, const char *record_format);
int open_runner(char **error);

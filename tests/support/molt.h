/* A running molt and its verbs. All act on the molt that was started last. */
#pragma once

#include "tests/support/jobs.h"
#include "tests/support/status.h"

/* Every member is optional. */
struct molt_plan {
    const char *config;           /* written to molt.conf; NULL leaves that file as it is */
    const char *const *arguments; /* of `molt run`; by default molt.conf's path */
    const char *state;            /* by default "state"; MOLT_STATE_DIR names it from now on */
    const char *program;          /* by default the built molt, or a copy that `user` can reach */
    struct launch launch;         /* a `user` is given the whole sandbox, as it is now */
    bool no_wait;                 /* do not wait for the control socket to answer */
};

struct molt {
    struct job *job; /* its pid is the keeper's, unless a wrapper forks */
    const char *program, *state, *output;
    pid_t supervisor;     /* the first one */
    bool may_be_replaced; /* set this before killing the supervisor or upgrading it */
    bool finished;
    struct molt *next;
};

/* Writes molt.conf, runs molt on it, and waits until it answers; not for its apps. */
PRINTF(1, 2) struct molt *start_molt(const char *config, ...);
struct molt *launch_molt(struct molt_plan plan);
/* Rewrites molt.conf. */
PRINTF(1, 2) void write_config(const char *config, ...);

struct molt *current_molt(void);
/* For tests with more than one. */
void use_molt(struct molt *molt);
/* Shuts it down, which must go cleanly. The end of a test does this too. */
void stop_molt(void);
void stop_every_molt(void);
/* Waits for it to end some other way, and returns its exit status. */
int await_molt_exit(void);
/* Its standard output and error so far, unless the plan sent them elsewhere. */
const char *molt_output(void);
/* Copies molt's programs to that prefix in the sandbox, and returns the path of bin/molt. */
const char *install_molt(const char *prefix);

/* VERB("reload", "web") gives the outcome. MUST(...) insists on status 0 and gives the output.
 * Both work with no molt running too. */
#define VERB(...) finish_job(START_VERB(__VA_ARGS__))
#define START_VERB(...) start_verb((struct launch){0}, WORDS(__VA_ARGS__))
#define MUST(...) must_succeed(__FILE__, __LINE__, START_VERB(__VA_ARGS__))
struct job *start_verb(struct launch launch, const char *const *arguments);
const char *must_succeed(const char *file, int line, struct job *job);

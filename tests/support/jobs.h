/* Programs that a test runs. Each gets a session of its own, and dies with the test. */
#pragma once

#include <sys/types.h>

#include "base/memory.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    CLOSED = -1
};

/* How to run a program. Every member is optional. */
struct launch {
    const char *const *wrapper; /* goes before the command: WORDS("unshare", "-rpf") */
    const char *const *env;     /* "NAME=value" sets, "NAME" unsets */
    const char *user;
    const char *directory;
    int in, out, err; /* a descriptor or CLOSED; by default /dev/null, and captured */
    bool terminal;    /* `in` becomes the controlling terminal */
};

struct outcome {
    int status; /* 128 plus the signal, if one ended it */
    const char *out, *err;
};

struct job {
    pid_t pid;
    int out, err;
    bool ended;
    int status;
    const char *command;
    struct job *next;
};

struct job *start_job(struct launch launch, const char *const *command);
bool job_ended(struct job *job);
/* What it has printed so far. */
const char *job_out(const struct job *job);
const char *job_err(const struct job *job);
/* Waits for it to end. */
struct outcome finish_job(struct job *job);
/* Kills the process group of each job that still runs. */
void end_jobs(void);
/* Jobs and adopted orphans alike. With `waiting`, until there is no child left. */
void reap_children(bool waiting);

#define RUN(...) finish_job(start_job((struct launch){0}, WORDS(__VA_ARGS__)))
/* Runs `sh -ec`, which must succeed, and returns its output. */
PRINTF(1, 2) const char *shell(const char *pattern, ...);

/* Both lists, either of which may be NULL. */
const char *const *joined_words(const char *const *first, const char *const *second);

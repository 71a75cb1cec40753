/* What the steps of one job share: a way to be cut short, progress, and why they failed. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "base/memory.h"

struct effort {
    atomic_bool cancelled;
    _Atomic uint64_t files, total_files, bytes, total_bytes;
};

struct trouble {
    char *message;
    char *unsettled; /* the source's file that was being written, if that was the cause */
};

#define AUTO_TROUBLE __attribute__((cleanup(trouble_free)))

/* These return false, for the step to pass on. The first adds errno's text. */
bool trouble_with(struct trouble *trouble, const char *verb, const char *path);
bool trouble_unsettled(struct trouble *trouble, const char *path);
void trouble_free(struct trouble *trouble);

/* False, with the trouble set, once the job is cancelled. */
bool effort_goes_on(const struct effort *effort, struct trouble *trouble);

/* Runs both steps, at the same time if `worthwhile` and a thread is to be had. */
void run_both(bool worthwhile, void (*first_step)(void *), void *first, void (*second_step)(void *),
              void *second);

/* What the steps of one job share: a way to be cut short, progress, and why they failed. */
#pragma once

#include <stdatomic.h>

#include "base/failure.h"

struct copy_progress {
    atomic_bool cancelled;
    _Atomic uint64_t files, total_files, bytes, total_bytes;
};

struct copy_task {
    struct copy_task *parent; /* on a job's second thread: the task whose progress counts */
    struct copy_progress progress;
    struct failure failure;
    char *unsettled; /* the source's file that was being written, if that was the cause */
};

#define AUTO_COPY_TASK __attribute__((cleanup(copy_task_free)))

/* These return false, for the step to pass on. */
#define FAIL_COPY(task, ...) FAIL_BECAUSE(&(task)->failure, 0, __VA_ARGS__)
/* "cannot VERB PATH", with errno as the cause. */
bool fail_to(struct copy_task *task, const char *verb, const char *path);
bool fail_unsettled(struct copy_task *task, const char *path);
/* Forgets the failure. The task can be tried again. */
void copy_task_free(struct copy_task *task);

struct copy_progress *progress_of(struct copy_task *task);
/* False, with the failure set, once the job is cancelled. */
bool may_go_on(struct copy_task *task);

typedef bool copy_step(void *context, struct copy_task *task);
/* Runs both, and gives the first's failure before the second's. If `apart`, the first gets a thread
 * and a task of its own, which takes a third off the first start of 40,000 files. */
bool run_both(struct copy_task *task, bool apart, copy_step *first, copy_step *second,
              void *context);

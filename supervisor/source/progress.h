/* What the steps of one job share: a way to be cut short, progress, and why they failed. */
#pragma once

#include <stdatomic.h>

#include "base/failure.h"

struct copy_progress {
    atomic_bool cancelled;
    _Atomic uint64_t files, total_files, bytes, total_bytes;
};

struct copy_error {
    struct failure failure;
    char *unsettled; /* the source's file that was being written, if that was the cause */
};

#define AUTO_COPY_ERROR __attribute__((cleanup(copy_error_free)))

/* These return false, for the step to pass on. */
#define FAIL_COPY(error, ...) FAIL_BECAUSE(&(error)->failure, 0, __VA_ARGS__)
/* "cannot VERB PATH", with errno as the cause. */
bool fail_to(struct copy_error *error, const char *verb, const char *path);
bool fail_unsettled(struct copy_error *error, const char *path);
void copy_error_free(struct copy_error *error);

/* False, with the error set, once the job is cancelled. */
bool may_go_on(const struct copy_progress *progress, struct copy_error *error);

/* The store's work, as it is done off the event loop. */
#pragma once

#include "supervisor/snapshots/storage.h"
#include "supervisor/snapshots/store.h"

struct job_result {
    enum store_verdict verdict;
    char *name;
    char *warning;
    struct copy_error error;
};

void take_snapshot(struct storage *storage, const struct store_request *request,
                   struct copy_progress *progress, struct job_result *result);
void check_snapshot(struct storage *storage, const struct store_request *request,
                    const char *snapshot, unsigned generation, struct copy_progress *progress,
                    struct job_result *result);
void prune_places(struct storage *storage, const struct strings *keep,
                  struct copy_progress *progress);
/* Makes the spare a clone of the latest snapshot. What is done before a cancel stays done. */
void prepare_spare(struct storage *storage, struct copy_progress *progress);

/* The store's work, as it is done off the event loop. */
#pragma once

#include "supervisor/snapshots/storage.h"
#include "supervisor/snapshots/store.h"

struct store_job {
    struct storage *storage;
    struct store_request request; /* for a take or a check */
    struct copy_progress progress;

    enum store_verdict verdict;
    char *name;
    char *warning;
    struct copy_error error;
};

enum store_verdict take_snapshot(struct store_job *job);
enum store_verdict check_snapshot(struct store_job *job, const char *snapshot, unsigned generation);
void prune_trees(struct store_job *job, const struct strings *keep);
/* Makes the spare a clone of the latest snapshot. What is done before a cancel stays done. */
void prepare_spare(struct store_job *job);

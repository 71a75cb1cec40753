/* The store's work, as it is done off the event loop. */
#pragma once

#include "supervisor/snapshots/shelf.h"
#include "supervisor/snapshots/store.h"

struct outcome {
    enum store_verdict verdict;
    char *name;
    char *warning;
    struct trouble trouble;
    bool is_place; /* the snapshot taken is run as it is, with no clone */
};

void take_snapshot(struct shelf *shelf, const struct store_request *request, struct effort *effort,
                   struct outcome *outcome);
void check_snapshot(struct shelf *shelf, const struct store_request *request, const char *snapshot,
                    unsigned generation, struct effort *effort, struct outcome *outcome);
void prune_places(struct shelf *shelf, const struct strings *keep, struct effort *effort);
/* Makes the spare a clone of the latest snapshot. What is done before a cancel stays done. */
void prepare_spare(struct shelf *shelf, struct effort *effort);

/* What the nodes' reports add up to. */
#pragma once

#include "plugins/fleet/rollout.h"

struct node_tally {
    size_t up;                      /* nodes that follow the app, and have a lease */
    size_t settled;                 /* those of them with nothing left to do for this roll-out */
    size_t current;                 /* those that run its goal */
    size_t failed;                  /* those that refused or rejected its goal */
    const char *first_failed, *why; /* borrowed from the view */
};

struct node_tally tally_nodes(const struct keyspace_view *view, const char *app,
                              const struct rollout *rollout);
/* The highest number that a node says it has accepted. */
int64_t highest_accepted(const struct keyspace_view *view, const char *app);
/* Adds the keys of the reports of nodes that are down, and last knew of a release before `since`.
 */
void find_retired_reports(const struct keyspace_view *view, const char *app, int64_t since,
                          struct strings *keys);

/* The apps that have a release or a node, in order. */
struct strings list_apps(const struct keyspace_view *view);
/* Adds the members of one app's part of `molt fleet status`. */
void add_rollout_status(struct buffer *out, const struct keyspace_view *view, const char *app);

struct rollout_progress {
    int64_t after;        /* the revision up to which reports have been told */
    struct strings lines; /* one for each report since */
    char *ending;         /* NULL while the roll-out goes on */
    bool succeeded;
};

/* Adds what there is to say of the roll-out of release `number`. False if the view lacks that. */
bool describe_progress(struct rollout_progress *progress, const struct keyspace_view *view,
                       const char *app, int64_t number);

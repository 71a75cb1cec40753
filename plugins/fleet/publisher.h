/* The master's side of one app. publisher.c watches over it; announce.c makes releases. */
#pragma once

#include "plugins/fleet/fleet.h"

struct publisher {
    const char *app;
    pthread_mutex_t lock; /* over all that follows, between its thread and those of calls */

    /* Saved. */
    int64_t highest;       /* no number is ever signed twice */
    char *snapshot;        /* the last that was published */
    struct rollout last;   /* the newest announcement, should etcd lose it */
    struct strings stored; /* hashes of archives that the store may have */

    struct fleet_release packed; /* kept until it is announced, as the store may be down for long */
    int archive;
    char *unpackable; /* a snapshot that is not tried again unasked */
    int64_t pruned;   /* the release after which the store was last pruned */

    char *last_error; /* why the newest snapshot is not published; under the mirror's lock */
};

/* NULL if what was saved cannot be read. */
struct publisher *publisher_open(const char *app, char **error);
/* A thread's body, for a publisher. */
void publisher_run(void *context);

/* These two take the lock, and return the release's number or 0. */
int64_t publish_now(struct publisher *publisher, char **error);
/* `number` is 0 for the one before that which the fleet runs. */
int64_t roll_back(struct publisher *publisher, int64_t number, char **error);

/* The rest need it held. */
bool publisher_save(const struct publisher *publisher, char **error);
/* Takes etcd's roll-out for the last one, and returns true, if it is this master's and no older. */
bool publisher_adopt(struct publisher *publisher, const struct rollout *found);
/* Returns the release's number, or 0. With `again`, content that the fleet already has is announced
 * once more, which sets right the nodes that refused it or were changed by hand. */
int64_t publish(struct publisher *publisher, const char *snapshot, bool again, char **error);

/* ---- summary.c ---- */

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

/* The master's side of one app. publisher.c watches over it; announce.c makes releases. */
#pragma once

#include <pthread.h>

#include "plugins/fleet/rollout.h"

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

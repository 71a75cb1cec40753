/* A release on its way from the store into a node's source. */
#pragma once

#include "plugins/fleet/follower.h"

struct release_staging {
    const char *app;
    const struct fleet_release *release;
    struct app_paths paths;
    int source, archive;
    int parent, directory; /* where it is unpacked */
    char *name;            /* of `directory` in `parent` */
};

#define AUTO_STAGING __attribute__((cleanup(staging_close)))
#define NO_STAGING                                                                                 \
    ((struct release_staging){.source = -1, .archive = -1, .parent = -1, .directory = -1})

/* Fetches and checks it. */
enum deploy_result staging_open(struct release_staging *staging, const char *app,
                                const struct fleet_release *release, char **why);
/* The source stays as it is. */
bool staging_unpack(struct release_staging *staging, char **error);
/* Brings the source to that content. What molt copied into the snapshot `live`, which may be NULL,
 * or an earlier release put there is removed if this one lacks it; nothing else is. */
bool staging_apply(const struct release_staging *staging, const char *live, char **error);
void staging_close(struct release_staging *staging);

/* Whether the last release to be applied was this one, and all of it. */
bool source_has(const char *app, const struct fleet_release *release);
/* A node keeps the archives that it may have to go back to, so that it needs no store for that. */
void prune_archives(const char *app, const struct fleet_release *running,
                    const struct announcement *announcement);

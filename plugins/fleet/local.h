/* The molt that runs this module, and the fleet's own files there. */
#pragma once

#include <molt/module.h>

#include "base/json.h"

/* molt holds deploys while a source has this file. */
#define HOLD_FILE ".molt-hold"

void local_use(molt_domain *own);

/* A control method. Takes `params` over, and returns 0 or an enum molt_error. `result` may be
 * NULL. */
int local_ask(const char *method, json_t *params, json_t **result, char **error);
json_t *local_status(const char *app, char **error);
/* Of an app's status: whether the member is that string. */
bool status_says(const json_t *status, const char *member, const char *text);

bool local_hold(const char *app, char **error);
/* As local_ask. With `deploy` this waits for the outcome. */
int local_release(const char *app, bool deploy, json_t **status, char **error);

struct paths {
    char *source, *snapshots;
    bool lone;
    struct strings left_out;
};

#define AUTO_PATHS __attribute__((cleanup(paths_free)))

/* As local_ask. MOLT_INVALID for an app that has no source and snapshots of its own. */
int local_paths(const char *app, struct paths *paths, char **error);
void paths_free(struct paths *paths);
int open_snapshot(const struct paths *paths, const char *snapshot);

/* A path in the fleet app's data directory. */
NEVER_NULL PRINTF(1, 2) char *own_path(const char *name, ...);
/* What was saved for the app under that topic: an empty object if nothing was. */
json_t *notes_load(const char *app, const char *topic, char **error);
/* Takes `notes` over. They outlast a power cut. */
bool notes_save(const char *app, const char *topic, json_t *notes, char **error);

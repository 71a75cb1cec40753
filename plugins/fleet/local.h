/* The molt that runs this module, and the fleet's own files there. */
#pragma once

#include <molt/module.h>

#include "base/json.h"

/* molt holds deploys while a source has this file. */
#define HOLD_FILE ".molt-hold"

void local_use(molt_domain *own);

/* A control method. Returns 0 or an enum molt_error. `app` and `result` may be NULL. */
int local_ask(const char *method, const char *app, json_t **result, char **error);
json_t *local_status(const char *app, char **error);
/* Of an app's status: whether the member is that string. */
bool status_says(const json_t *status, const char *member, const char *text);

bool is_stopped(const json_t *status);
/* Whether anyone holds deploys, as `molt hold` does. If so, `*why` says it. */
bool is_on_hold(const json_t *status, char **why);
/* The last event in which the app was rejected or failed, or NULL. */
json_t *last_rejection(const char *app);

bool local_hold(const char *app, char **error);
/* Ends the fleet's own hold, if it has one: it is left over if its release was lost with a
 * supervisor. */
void local_drop_hold(const char *app);
/* As local_ask. With `deploy` this waits for the outcome, unless the app is still on hold. */
int local_release(const char *app, bool deploy, json_t **status, char **error);

struct app_paths {
    char *source, *snapshots;
    bool lone;
    struct strings left_out;
};

#define AUTO_PATHS __attribute__((cleanup(paths_free)))

/* As local_ask. MOLT_INVALID for an app that has no source and snapshots of its own. */
int local_paths(const char *app, struct app_paths *paths, char **error);
void paths_free(struct app_paths *paths);
int open_snapshot(const struct app_paths *paths, const char *snapshot);

/* A path in the fleet app's data directory. */
NEVER_NULL PRINTF(1, 2) char *own_path(const char *name, ...);
/* As replace_file. */
bool write_own_file(const char *path, const void *bytes, size_t length, bool durable, char **error);
/* What was saved for the app under that topic: an empty object if nothing was. */
json_t *notes_load(const char *app, const char *topic, char **error);
/* They outlast a power cut. */
bool notes_save(const char *app, const char *topic, const struct buffer *notes, char **error);

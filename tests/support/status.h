/* What the current molt says of itself, and ways into JSON. */
#pragma once

#include <sys/types.h>

#include "base/json.h"
#include "tests/support/waiting.h"

/* A part of an app's status by its path, such as "domains.0.pid"; with a NULL app, of the whole:
 * "supervisor.pid". Each asks anew, and gives NULL, "", -1 or 0 where there is no such part or no
 * answer, so they can stand in EVENTUALLY. */
json_t *status_of(const char *app, const char *path);
const char *status_text(const char *app, const char *path);
long status_number(const char *app, const char *path);
size_t status_count(const char *app, const char *path);
bool status_is(const char *app, const char *path, const char *expected);
/* Of the first domain. Waits until there is one. */
pid_t domain_pid(const char *app);
pid_t supervisor_pid(void);
/* How many events of that name the app's history has. */
size_t count_events(const char *app, const char *event);

#define AWAIT_STATE(app, state) EVENTUALLY(status_is(app, "state", state))

/* The part of any value by its path, or NULL. */
json_t *json_at(json_t *value, const char *path);
/* NULL if it is not JSON. */
json_t *json_parsed(const char *source);
/* On one line; "" for NULL. */
const char *json_shown(const json_t *value);

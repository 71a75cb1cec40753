/* Apps that run tests/fixtures/modules/puppet.c. */
#pragma once

#include <molt/module.h>

#include "tests/support/harness.h"

/* Puts version 1 at NAME/m.so, and gives the app's entry for a config. */
const char *puppet(const char *name, const char *keys);
/* Starts molt on these entries, and waits until each app runs. */
#define START_APPS(...) start_apps(WORDS(__VA_ARGS__))
void start_apps(const char *const *entries);
const char *config_of(const char *const *entries);
void await_apps(void);

/* Has `app` make a request, and gives that request's outcome. */
PRINTF(2, 3) struct answer have_ask(const char *app, const char *request, ...);
/* A part of what `inspect` says, by its path. */
json_t *inspected(const char *app, const char *path);
long inspected_number(const char *app, const char *path);
/* Each waits until the next supervisor answers. */
void kill_supervisor(void);
void upgrade_supervisor(void);

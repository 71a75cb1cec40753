/* One runner, with the test in the supervisor's place. */
#pragma once

#include "tests/support/harness.h"

#define RUNNER BUILD_DIRECTORY "/libexec/molt/molt-runner"

extern struct connection orders, requests;
extern struct job *runner;

/* `env` may be NULL. The app's name is "m". */
void spawn_runner(const char *module, const char *const *env);
/* Also loads and starts it. */
void start_runner(const char *module, const char *const *env);
/* The same for version 1 of a fixture, as app/m.so. */
void start_fixture(const char *name, const char *behaviour);

struct answer order(const char *method, const char *params);
void send_call(const char *method, const char *params);
struct answer call(const char *method, const char *params);

json_t *next_request(void);
void answer_request(json_t *request, const char *result);

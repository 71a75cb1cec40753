/* The modules in this domain: the app's own, after its manager if it has one. They load and
 * start in that order, and stop in the reverse. For the main thread, unless noted. */
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "runner/domain.h"

struct module {
    const char *role; /* "module" or "manager" */
    void *library;
    molt_module hooks; /* what an older module lacks is NULL */
    bool started, running;
    pthread_t thread;
};

/* For any thread. A module counts from just before its `load` hook. */
size_t module_count(void);
struct module *module_at(size_t index);

/* Opens the file and runs its `load` hook. */
bool module_load(const char *path, const char *role, char **error);
/* Appends the answer to the `load` order. */
void modules_describe(struct buffer *out);
bool modules_start(char **error);
/* Stops those that started, and waits for their `run`. Gives the domain's exit status. */
int modules_stop(const char *reason);

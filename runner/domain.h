/* This process as a domain: who it is, and whether it is to stop. */
#pragma once

#include <molt/module.h>

#include "base/memory.h"

struct molt_domain {
    uint64_t id;
    const char *name, *source_path, *snapshot_path, *data_path;
    int *listeners;
    size_t listener_count;
};

extern molt_domain this_domain;

/* On the main thread, before any of the module's code. */
bool domain_init(const char *name, const char *module_path, char **error);
bool on_main_thread(void);
/* False in a child that the module forked. */
bool in_domain_process(void);

/* Readable once another thread has something for the main one. */
int domain_wake_fd(void);
void domain_wake(void);

/* The first reason stands, and is borrowed for good. Async-signal-safe. */
void domain_ask_stop(const char *reason);
/* NULL until a stop is asked for. */
const char *domain_stop_reason(void);

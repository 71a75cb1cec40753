/* The inside of the runner. main.c says what it is for. */
#pragma once

#include <molt/module.h>

#include <pthread.h>
#include <stdatomic.h>

#include "fs/file.h"
#include "ipc/domain.h"
#include "ipc/stream.h"

/* ---- domain.c ---- */

struct molt_domain {
    uint64_t id;
    const char *name, *source_path, *snapshot_path, *data_path;
    int *listeners;
    size_t listener_count;
    bool holds_on_crash; /* then tells the supervisor and stays, suspended, for a debugger */
    int wake_fd;         /* readable once another thread has something for the main one */
    _Atomic(const char *) stop_reason; /* NULL until a stop is asked for */
};

extern molt_domain this_domain;

/* On the main thread, before any of the module's code. */
bool domain_init(const char *name, const char *module_path, char **error);
bool on_main_thread(void);
/* False in a child that the module forked. */
bool in_domain_process(void);

void domain_wake(void);
/* The first reason stands, and is borrowed for good. Async-signal-safe. */
void domain_ask_stop(const char *reason);

/* ---- modules.c ---- */

struct module {
    const char *role; /* "module" or "manager" */
    void *library;
    molt_module hooks; /* what an older module lacks is NULL */
    bool started, running;
    pthread_t thread;
};

/* Any thread may read these. A module counts from just before its `load` hook. */
extern struct module modules[2];
extern atomic_size_t module_count;

/* The rest is for the main thread. This opens the file and runs its `load` hook. */
bool module_load(const char *path, const char *role, char **error);
bool modules_start(char **error);
/* Stops those that started, and waits for their `run`. Gives the domain's exit status. */
int modules_stop(const char *reason);

/* ---- events.c ---- */

/* The app's module hears first, and its manager last. As safe in a signal handler as they are. */
void events_emit(molt_event event, const char *detail);
/* Tells of the libraries that have appeared since last time; cheap when there are none. */
void events_notice_libraries(void);

/* ---- resolver.c ---- */

/* Learns where to look from the search path that the supervisor set, and then gives the loader's
 * variables their user's values back, for the module's children. */
void resolver_init(const char *module_path);
/* Opens the library at `path` for good. What it needs and the loader cannot find is asked of the
 * `resolve` hooks so far loaded. The error is for a user. */
void *resolver_open(const char *path, char **error);

/* ---- image.c ---- */

/* Of the function at `address`, as the file counts addresses; if there is none, `name` stays as it
 * is. Uses no heap, so that a crash report may call it. */
void image_name_function(const char *path, uintptr_t address, char *name, size_t room);
/* Whether `path` is a whole library for this machine. The loader's own messages mislead here, and
 * it meets a truncated file with SIGBUS. */
bool image_check(const char *path, char **error);

/* ---- orders.c ---- */

/* Until the domain is to stop; gives the exit status. `load_error` is NULL if all is loaded. */
int orders_serve(const char *load_error);

/* One step of waiting for the supervisor's answer inside a hook or a method. With `serve`, calls
 * from other domains run meanwhile, since the answer may depend on them. All else waits its turn.
 */
void orders_wait(bool serve);

/* ---- calls.c ---- */

/* What a call goes to: an object by reference or, with only `methods` and `owner`, a module. */
struct call_target {
    void *value;
    const molt_method *methods;
    void (*release)(void *value);
    const struct module *owner;
};

/* Runs the one of its methods that is called `name`. False if there is none. The slices are not
 * used once the method has begun. */
bool call_run(const struct call_target *object, struct slice id, struct slice name,
              struct slice params);
/* All zeros if the ticket is spent. */
struct call_target call_target_of(const molt_call *ticket);
/* Nobody waits for that call any more, which its answer will be told. */
void call_abandon(struct slice id);

/* Each writes one whole line to the supervisor, from any thread. */
void send_result(struct slice id, struct slice result);
void send_error(struct slice id, int code, const char *text);

/* ---- handles.c ---- */

/* NULL if the handle is not one of this domain's live ones. */
const struct call_target *handle_find(struct slice handle);
/* These two are for the main thread, with no method under way. */
void handle_release(struct slice handle);
void handles_release_all(const struct module *owner);

/* ---- requests.c ---- */

enum request_kind {
    REQUEST_REPEATABLE, /* the supervisor alone answers it; sent again if that was killed */
    REQUEST_ONCE,       /* its answer may depend on this domain's methods */
};

/* Without this, every request fails. */
bool requests_init(char **error);
/* Returns 0 and the result, or a code and its message. `params` is checked JSON, or NULL. */
int request(enum request_kind kind, const char *method, const char *params, char **answer);

/* The rest is for the main thread. */

/* -1 if there is none to watch. */
int requests_socket(void);
/* Reads what has arrived, without waiting. */
void requests_collect(void);
/* Gives the `event` hooks the oldest notification. False if there is none. */
bool requests_tell_notification(void);

/* ---- template.c ---- */

/* Returns only in a forked domain, with the arguments that it would have been executed with. */
char **template_serve(char **libraries);
/* The real paths of the libraries that this domain has from its template. */
extern struct strings template_libraries;

/* ---- crash.c ---- */

/* Handles the signals of faults, and watches the calling thread. */
void crash_init(void);

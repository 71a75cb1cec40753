/* Writing a molt module.
 *
 *     static void echo(molt_call *call) { molt_reply(call, molt_params(call)); }
 *     MOLT_MODULE(.version = "1.0", .methods = MOLT_METHODS({"echo", echo}));
 *
 *     cc -shared -fPIC $(pkg-config --cflags molt) -o echo.so echo.c
 *
 * A module runs in a process of its own, its domain, and links nothing of molt's.
 *
 * Threads: hooks and methods run on the main thread, one at a time, unless noted. Every function
 * here may be called from any thread and any hook.
 * Ownership: strings that you pass in are copied. A `const char *` that you get is borrowed; a
 * `char *` is yours to free(). Values are JSON text in UTF-8. */
#ifndef MOLT_MODULE_H
#define MOLT_MODULE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later molts only add functions, and members at the end of molt_module. */
#define MOLT_ABI 1

#define MOLT_PUBLIC __attribute__((visibility("default")))

typedef struct molt_domain molt_domain; /* valid for the life of the process */
typedef struct molt_call molt_call;     /* a ticket: using a spent one is an error, not a crash */

/* A function that returns `int` gives 0 or one of these, unless noted. */
enum molt_error {
    MOLT_ANSWERED = -32600, /* the call has had its answer, or its caller has left */
    MOLT_NO_SUCH_METHOD = -32601,
    MOLT_INVALID = -32602, /* a value is not JSON, or an argument is wrong */
    MOLT_FAILED = -32000,  /* the method failed */
    MOLT_NO_SUCH_APP = -32001,
    MOLT_NOT_RUNNING = -32002, /* the call did not run */
    MOLT_TIMED_OUT = -32003,
    MOLT_OUTCOME_UNKNOWN = -32004, /* the call may have run */
    MOLT_DENIED = -32005,          /* see `may_call` and `control` */
    MOLT_LIMIT = -32006,           /* a message holds 16 MiB */
    MOLT_BAD_CONFIG = -32007
};

/* What the `event` hook hears, with its `detail`. Ignore kinds that you do not know. */
typedef enum molt_event {
    MOLT_LIBRARY_LOADED = 1, /* its path; after the lookup, hook or method, on that thread */
    MOLT_UNLOADING = 2,      /* the reason; before `stop` */
    MOLT_PROCESS_EXIT = 3,   /* the status, in decimal; on the thread that exits */
    MOLT_FAULT = 4,          /* the signal's name; in its handler, so be async-signal-safe */
    MOLT_NOTIFICATION = 5    /* a whole JSON-RPC notification, such as molt_control's "events" */
} molt_event;

typedef enum molt_wanted {
    MOLT_LIBRARY = 1,
    MOLT_SYMBOL = 2,
    MOLT_RESOURCE = 3
} molt_wanted;

typedef struct molt_method {
    const char *name;
    void (*answer)(molt_call *call);
} molt_method;

/* Every member is optional. C++ wants them in this order. */
typedef struct molt_module {
    uint32_t abi, size; /* set by MOLT_MODULE */
    const char *version;
    /* Prepares, with no effect on the outside: the old version may still be serving.
     * Non-zero from `load` or `start` rejects this version. */
    int (*load)(molt_domain *domain);
    int (*start)(molt_domain *domain);
    /* On a thread of its own, after `start`. It may block, and must return once `stop` has run.
     * If it returns earlier, the domain stops and exits with its result. */
    int (*run)(molt_domain *domain);
    /* Only after a `start` that succeeded. */
    void (*stop)(molt_domain *domain, const char *reason);
    /* For `molt exec`, after `load`; its result is the exit status. */
    int (*main)(molt_domain *domain, int argc, char **argv);
    const molt_method *methods;
    void (*event)(molt_domain *domain, molt_event event, const char *detail);
    /* The last chance for a lookup, on the thread that looks. Returns NULL, or from malloc() the
     * path of the library, of a library with the symbol, or of the resource. */
    char *(*resolve)(molt_domain *domain, molt_wanted wanted, const char *name);
} molt_module;

/* Answering. A call gets one answer, from its method or later from any thread. */

/* "null" if there are none. Valid until the call is answered and its method has returned. */
MOLT_PUBLIC const char *molt_params(molt_call *call);
/* NULL is null. A value that is not JSON or is too long fails the call, and says so here. */
MOLT_PUBLIC int molt_reply(molt_call *call, const char *json);
MOLT_PUBLIC int molt_fail(molt_call *call, const char *message);
MOLT_PUBLIC molt_domain *molt_call_domain(molt_call *call);

/* Objects by reference. A handle is a JSON string. Whoever gets it in a call or a result holds
 * it, and may pass it on or call it; the call runs here, on the main thread. */

/* Answers with a new handle. `methods` is borrowed for good. `release`, which may be NULL, runs on
 * the main thread once no holder is left, or after `stop`; on an error the object stays yours. */
MOLT_PUBLIC int molt_reply_handle(molt_call *call, void *object, const molt_method *methods,
                                  void (*release)(void *object));
/* The object whose method this is, or NULL. */
MOLT_PUBLIC void *molt_object(molt_call *call);

/* Domain data: the app's own, kept by the supervisor over swaps, crashes and restarts. A
 * candidate's writes count only once it is live. Both wait for the supervisor. */

/* NULL if unset. */
MOLT_PUBLIC char *molt_data_get(molt_domain *domain, const char *key);
/* NULL removes the key. */
MOLT_PUBLIC int molt_data_set(molt_domain *domain, const char *key, const char *json);

/* Asking. Each waits, and leaves in `*answer`, for you to free, the JSON result or else the
 * error's message. `params` and `answer` may be NULL. While a method waits here, calls from
 * other domains run inside it, so apps that call each other do not deadlock: hold no lock that a
 * method takes. */

MOLT_PUBLIC int molt_call_app(molt_domain *domain, const char *app, const char *method,
                              const char *params, char **answer);
/* The same, to the one domain of `app` that has this id. */
MOLT_PUBLIC int molt_call_one(molt_domain *domain, const char *app, uint64_t id, const char *method,
                              const char *params, char **answer);
/* The same, to an object. `handle` is its JSON text, as you got it. */
MOLT_PUBLIC int molt_call_handle(molt_domain *domain, const char *handle, const char *method,
                                 const char *params, char **answer);
/* This domain holds the handle no longer, however often it got it. Unloading drops them all. */
MOLT_PUBLIC int molt_drop_handle(molt_domain *domain, const char *handle);
/* Any method of the control socket, as far as `control` allows. */
MOLT_PUBLIC int molt_control(molt_domain *domain, const char *method, const char *params,
                             char **answer);

/* The domain. Strings are valid for the life of the process. */

/* The listening socket for that entry of `listen`, or -1; from `start` on. It is shared with the
 * app's other instances: accept on it, and do not shut it down. */
MOLT_PUBLIC int molt_listener(molt_domain *domain, size_t index);
/* Writes one line to the app's log. */
MOLT_PUBLIC __attribute__((format(printf, 2, 3))) void molt_log(molt_domain *domain,
                                                                const char *format, ...);
/* 1 once the domain is to stop, else 0. Waits up to `wait_ms` for that; -1 is without limit. */
MOLT_PUBLIC int molt_stopping(molt_domain *domain, int wait_ms);
/* Lets a crash report describe a stack overflow on the calling thread, if you made that thread. */
MOLT_PUBLIC void molt_watch_thread(molt_domain *domain);
MOLT_PUBLIC uint64_t molt_id(molt_domain *domain);
MOLT_PUBLIC const char *molt_name(molt_domain *domain);
MOLT_PUBLIC const char *molt_source_path(molt_domain *domain);
MOLT_PUBLIC const char *molt_snapshot_path(molt_domain *domain);
/* The app's directory for files that outlive generations. */
MOLT_PUBLIC const char *molt_data_path(molt_domain *domain);

/* Lookups: in the snapshot, the data directory, `probe_path`, the system, and last by `resolve`.
 * The first outcome stands for the life of the domain. A failure is NULL, and then `*why`, unless
 * `why` is NULL, borrows a message that lists where molt looked. */

/* Loads a library, for good. The result is for dlsym(). */
MOLT_PUBLIC void *molt_library(molt_domain *domain, const char *name, const char **why);
/* Looks in the module, in the libraries that it needs, and in those from molt_library. */
MOLT_PUBLIC void *molt_symbol(molt_domain *domain, const char *name, const char **why);
/* The path of a file. */
MOLT_PUBLIC const char *molt_resource(molt_domain *domain, const char *name, const char **why);

/* What the runner looks for; MOLT_MODULE defines it. */
MOLT_PUBLIC extern const molt_module molt_this_module;

#ifdef __cplusplus
}
#define MOLT_METHODS(...)                                                                          \
    [] {                                                                                           \
        static const molt_method methods[] = {__VA_ARGS__, {nullptr, nullptr}};                    \
        return methods;                                                                            \
    }()
#else
#define MOLT_METHODS(...) ((const molt_method[]){__VA_ARGS__, {NULL, NULL}})
#endif

/* clang-format off */
#define MOLT_MODULE(...)                                                                           \
    _Pragma("GCC diagnostic push")                                                                 \
    _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                             \
    const molt_module molt_this_module = {.abi = MOLT_ABI, .size = sizeof(molt_module),            \
                                          __VA_ARGS__};                                            \
    _Pragma("GCC diagnostic pop")                                                                  \
    struct molt_module
/* clang-format on */

#endif

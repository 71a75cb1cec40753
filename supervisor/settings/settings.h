/* One app's settings: checked, complete with defaults, and never changed once made.
 * config/ makes them; docs/settings.md says what each means. Unset strings are NULL. */
#pragma once

#include "base/strings.h"
#include "base/units.h"

enum swap_mode {
    SWAP_OVERLAP,
    SWAP_REPLACE,
};

enum restart_policy {
    RESTART_ALWAYS,
    RESTART_ON_FAILURE,
    RESTART_NEVER,
};

enum start_mode {
    START_AUTO,
    START_MANUAL,
    START_ON_DEMAND,
};

enum socket_mode {
    SOCKETS_BIND,
    SOCKETS_INHERIT,
};

enum log_format {
    LOG_TEXT,
    LOG_JSON,
};

enum control_access {
    CONTROL_NONE,
    CONTROL_READ,
    CONTROL_FULL,
};

enum sharing_mode {
    SHARING_NONE,
    SHARING_HOST,
    SHARING_ALL,
};

enum crash_policy {
    CRASH_EXIT,
    CRASH_HOLD,
};

/* A resource limit; UINT64_MAX is unlimited. */
struct limit {
    int resource;
    uint64_t value;
};

/* At most one of `http`, `command` and `method` is set. */
struct health {
    char *http;
    struct strings headers;
    struct strings command;
    char *method;
    millis every;
    millis timeout;
    unsigned failures;
};

struct log_settings {
    uint64_t size;
    unsigned keep;
    bool timestamps;
    bool compress;
    enum log_format format;
};

/* Commands are argument lists: a string that needs a shell arrives as {"/bin/sh", "-c", text}. */
struct settings {
    unsigned references;
    /* One line of JSON that settings_parse turns back into these settings. Settings are equal
     * when their texts are. */
    char *text;

    char *name;
    char *home;   /* the directory of the file that defines the app */
    char *module; /* relative to the source */
    struct strings command;

    char *source; /* absolute, with links unresolved; NULL if none, as with `follows` */
    bool lone;    /* the source is only `module` and the libraries it needs from that directory */
    char *follows;
    bool watching;
    struct strings watch, exclude; /* without the built-in patterns */
    struct strings persist;        /* "path", "dir/" or either with "=/absolute/target" */
    struct strings scratch;
    millis settle;
    unsigned keep;
    bool shadow_copy;
    struct strings prepare;
    millis prepare_timeout;

    char *workdir;      /* relative only with a source or `follows` */
    struct strings env; /* what `env_file` held, then `env`; the later wins */
    int umask;          /* -1 to inherit */
    struct limit *limits;
    size_t limit_count;
    char *user, *group;
    unsigned instances, standby;

    struct strings listen;    /* each passes address_parse; Unix paths are absolute */
    enum socket_mode sockets; /* SOCKETS_INHERIT for a module */
    int socket_mode;
    char *socket_group;

    bool ready_notify;
    millis ready_after; /* time to stay alive; 0 where something else shows readiness */
    struct health health;
    millis watchdog; /* NEVER if none */
    millis start_timeout;
    enum swap_mode swap;
    millis probation;
    millis drain;
    int stop_signal;
    millis stop_timeout;

    enum restart_policy restart;
    struct {
        millis min, max, stable;
    } backoff;
    unsigned give_up; /* 0 for never */
    bool critical;
    struct {
        millis every;      /* NEVER if none */
        struct strings at; /* "HH:MM:SS" */
        uint64_t memory;   /* 0 if none */
        unsigned calls;    /* 0 if none */
    } recycle;
    enum start_mode start;
    millis idle; /* NEVER if none */
    struct strings after;

    struct log_settings log;
    struct {
        struct strings command;
        struct strings events; /* empty for all */
    } on_event;

    char *data;                /* a JSON object of first values */
    struct strings probe_path; /* absolute */
    struct strings may_call;
    enum control_access control;
    bool methods;  /* it has a domain's two sockets; true for a module */
    char *manager; /* relative to the source */
    enum sharing_mode sharing;
    enum crash_policy on_crash;

    bool dev; /* `molt run --dev`: never fall back */
};

/* The file, relative to the source, of settings that ship with it. The caller frees it. */
NEVER_NULL char *shipped_name(const struct settings *settings);

bool listens_on_a_path(const struct settings *settings);

struct settings *settings_retain(struct settings *settings);
/* NULL is fine. */
void settings_drop(struct settings *settings);

/* The tables of keys. A new setting is a field in struct settings, which settings_drop frees, a row
 * in keys.c and a row in docs/settings.md. */
#pragma once

#include "base/json.h"

struct config_key;

/* How a value may be written. */
enum form {
    FORM_STRING = 1,
    FORM_INTEGER = 2,
    FORM_BOOLEAN = 4,
    FORM_GROUP = 8,
    FORM_LIST = 16, /* of the other forms; one item alone is a list too */
};

struct key_type {
    const char *expected; /* completes "KEY must be ..." */
    unsigned forms;
    /* Puts the value, or one item of a list, in its field; whatever the form, it comes as text.
     * Refuses by returning false, and may give a better reason than `expected`. */
    bool (*store)(const struct config_key *key, const char *text, void *field, char **reason);
};

/* scalars.c */
extern const struct key_type type_group, type_flag, type_count, type_size, type_duration,
    type_period, type_mode, type_signal, type_choice, type_word, type_ready, type_count_limit,
    type_size_limit;

/* texts.c */
extern const struct key_type type_text, type_texts, type_name, type_names, type_account, type_path,
    type_paths, type_inner_paths, type_persisted, type_watch, type_command, type_variables,
    type_addresses, type_http_path, type_headers, type_times, type_events, type_data;

/* The index of `text` among `count` choices; or -1, with the choices in `reason`. */
int choose(const char *const *choices, size_t count, const char *text, char **reason);

/* What an app must have for a key to mean anything. */
enum key_need {
    NEEDS_NOTHING,
    NEEDS_MODULE,
    NEEDS_COMMAND,
    NEEDS_METHODS,
    NEEDS_NO_LEADER,
    NEEDS_SOURCE,
    NEEDS_SNAPSHOT, /* its own or a leader's */
    NEEDS_LISTEN,
    NEEDS_UNIX_SOCKET,
    NEEDS_CALLERS, /* something that can wake it */
    NEEDS_HTTP_CHECK,
    NEEDS_CHECK,
    NEEDS_EVENT_COMMAND,
};

/* For a key that the loader reads, and that fills no field. */
#define NO_FIELD SIZE_MAX

struct config_key {
    const char *name; /* a group's members follow it, as "group.member" */
    const struct key_type *type;
    size_t offset;
    const char *fallback; /* the default as it would be written; NULL if none, or if it depends */

    enum key_need need;
    bool per_app;               /* not for `defaults` */
    bool always_on;             /* a group that `false` would only seem to turn off */
    bool positive;              /* a number, size or duration that cannot be 0 */
    unsigned most;              /* of a count, or of a list's items; 0 for no bound */
    int resource;               /* of a limit */
    const char *const *choices; /* in the order of the field's enum, up to a NULL */
    const char *shorthand;      /* the member that a group's plain value stands for */
};

/* Each ends with a NULL name. They fill struct settings and struct config. */
extern const struct config_key app_keys[], top_keys[];

#define EACH_KEY(item, table)                                                                      \
    for (const struct config_key *(item) = (table); (item)->name; (item)++)

const struct config_key *key_find(const struct config_key *table, const char *name);

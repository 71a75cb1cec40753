/* The kinds of value that a key can take. */
#pragma once

#include "base/json.h"

struct key;

/* How a value may be written. */
enum form {
    FORM_STRING = 1,
    FORM_INTEGER = 2,
    FORM_BOOLEAN = 4,
    FORM_GROUP = 8,
    FORM_LIST = 16, /* of the other forms; one item alone is a list too */
};

struct type {
    const char *expected; /* completes "KEY must be ..." */
    unsigned forms;
    /* Puts the value, or one item of a list, in its field; whatever the form, it comes as text.
     * Refuses by returning false, and may give a better reason than `expected`. */
    bool (*store)(const struct key *key, const char *text, void *field, char **reason);
};

/* scalars.c */
extern const struct type type_group, type_flag, type_count, type_size, type_duration, type_period,
    type_mode, type_signal, type_choice, type_word, type_ready, type_count_limit, type_size_limit;

/* texts.c */
extern const struct type type_text, type_texts, type_name, type_names, type_account, type_path,
    type_paths, type_inner_paths, type_persisted, type_watch, type_command, type_variables,
    type_addresses, type_http_path, type_headers, type_times, type_events, type_data;

/* The index of `text` among `count` choices; or -1, with the choices in `reason`. */
int choose(const char *const *choices, size_t count, const char *text, char **reason);

/* The tables of keys. A new setting is a field in struct settings, which settings_drop frees, a row
 * in keys.c and a row in docs/settings.md. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "supervisor/config/types.h"

/* What an app must have for a key to mean anything. */
enum need {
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

struct key {
    const char *name; /* a group's members follow it, as "group.member" */
    const struct type *type;
    size_t offset;
    const char *fallback; /* the default as it would be written; NULL if none, or if it depends */
    const char *meaning;

    enum need need;
    bool per_app;               /* not for `defaults` */
    bool always_on;             /* a group that `false` would only seem to turn off */
    bool positive;              /* a number, size or duration that cannot be 0 */
    unsigned most;              /* of a count, or of a list's items; 0 for no bound */
    int resource;               /* of a limit */
    const char *const *choices; /* in the order of the field's enum, up to a NULL */
    const char *shorthand;      /* the member that a group's plain value stands for */
};

/* Each ends with a NULL name. They fill struct settings and struct config. */
extern const struct key app_keys[], top_keys[];

#define EACH_KEY(item, table) for (const struct key *(item) = (table); (item)->name; (item)++)

const struct key *key_find(const struct key *table, const char *name);

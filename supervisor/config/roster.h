/* The apps of a config while it is being read, and the checks that span them. */
#pragma once

#include "supervisor/config/config.h"
#include "supervisor/config/layer.h"

struct place {
    const char *file; /* NULL for the command line */
    unsigned line;
};

struct roster {
    struct config *config;
    bool dev;
    struct place *places; /* of each app */
    json_t *names;        /* name: index of the app */
    json_t *addresses;    /* claim: index of the app */
    json_t *files;        /* path: index in the config's files */
    json_t *seen;         /* files and accounts that need no second look */
};

struct roster roster_begin(bool dev);
/* Frees the config too, unless it was taken. */
void roster_end(struct roster *roster);

/* True the first time that it is asked about these two. */
bool roster_first_sight(struct roster *roster, const char *kind, const char *name);
/* Lists the file among those that the config depends on, and returns the config's copy. */
const char *roster_note_file(struct roster *roster, const char *path);
bool roster_check_group(struct roster *roster, const char *key, const char *group,
                        struct fault *fault);

/* The layer's `file` must outlive the roster. */
bool roster_add(struct roster *roster, struct layer *app, char **error);
/* Checks `after` and `follows`, once every app is there. */
bool roster_relate(struct roster *roster, char **error);

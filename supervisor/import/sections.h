/* INI files as Python's configparser reads them for supervisord: later files and repeated sections
 * add to earlier ones, and every section inherits from [DEFAULT]. */
#pragma once

#include "base/json.h"

struct entry {
    char *key; /* in lower case */
    char *value;
    const char *file;
    unsigned line;
    bool used; /* carried over, or remarked on */
};

/* Pointers in the order added, which can also be found by name. */
struct catalogue {
    void **items;
    size_t count;
    json_t *index;
};

struct section {
    char *title; /* "program:web", with what precedes the colon in lower case */
    const char *file;
    unsigned line;
    bool used;
    struct catalogue entries;
};

struct sections {
    struct catalogue all;
    struct strings files;
};

bool sections_read(struct sections *sections, const char *path, char **error);
void sections_free(struct sections *sections);

/* These give NULL for what is not there, and mark what is as used. `section` may be NULL. */
struct section *take_section(const struct sections *sections, const char *title);
struct entry *take_entry(const struct sections *sections, const struct section *section,
                         const char *key);

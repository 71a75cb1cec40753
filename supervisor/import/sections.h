/* INI files as Python's configparser reads them for supervisord: later files and repeated sections
 * add to earlier ones, and every section inherits from [DEFAULT]. */
#pragma once

#include "base/json.h"

struct ini_option {
    char *key; /* in lower case */
    char *value;
    const char *file;
    unsigned line;
    bool used; /* carried over, or remarked on */
};

/* Pointers in the order added, which can also be found by name. */
struct named_list {
    void **items;
    size_t count;
    json_t *index;
};

struct ini_section {
    char *title; /* "program:web", with what precedes the colon in lower case */
    const char *file;
    unsigned line;
    bool used;
    struct named_list options;
};

struct ini_files {
    struct named_list all;
    struct strings files;
};

bool sections_read(struct ini_files *sections, const char *path, char **error);
void sections_free(struct ini_files *sections);

/* These give NULL for what is not there, and mark what is as used. `section` may be NULL. */
struct ini_section *take_section(const struct ini_files *sections, const char *title);
struct ini_option *take_option(const struct ini_files *sections, const struct ini_section *section,
                               const char *key);

/* The values of one supervisord section, expanded and typed.
 *
 * A bad value is left in `*error`, which keeps the first, and reads as a missing one. So a caller
 * reads all that it wants, and checks once. */
#pragma once

#include "supervisor/import/import.h"
#include "supervisor/import/sections.h"

struct scope {
    const struct sections *sections;
    const struct section *section; /* may be NULL: all is missing */
    json_t *names;                 /* for expansions, such as "program_name"; may be NULL */
    json_t *shared;                /* the variables of [supervisord] */
    json_t *own;                   /* those of the program; may be NULL */
    struct notes *notes;
    char **error;
};

struct scope scope_in(const struct scope *outer, const struct section *section);

/* NULL if missing. The caller frees it. */
char *scope_text(const struct scope *scope, const char *key);
long scope_number(const struct scope *scope, const char *key, long fallback, long least, long most);
bool scope_flag(const struct scope *scope, const char *key, bool fallback);
/* The index of the value among `choices`, in any letter case, or -1. They end in NULL. */
int scope_choice(const struct scope *scope, const char *key, const char *const *choices);
/* As a config writes it: "0022". NULL if missing. */
json_t *scope_umask(const struct scope *scope);
/* `directory`, absolute. NULL if missing. */
char *scope_directory(const struct scope *scope);
/* Adds `environment` to `variables`. supervisord expands its own twice. */
void scope_environment(const struct scope *scope, int expansions, json_t *variables);

/* Where supervisord's working directory is taken to be: beside the main file. */
NEVER_NULL char *scope_start(const struct scope *scope);

bool scope_has(const struct scope *scope, const char *key);
/* Both are placed at the key's line, or the section's if it is missing. */
PRINTF(3, 4) void scope_note(const struct scope *scope, const char *key, const char *text, ...);
PRINTF(3, 4) void scope_fail(const struct scope *scope, const char *key, const char *text, ...);

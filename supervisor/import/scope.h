/* The values of one supervisord section, expanded and typed.
 *
 * A bad value is left in `*error`, which keeps the first, and reads as a missing one. So a caller
 * reads all that it wants, and checks once. */
#pragma once

#include "supervisor/import/sections.h"

struct ini_scope {
    const struct ini_files *sections;
    const struct ini_section *section; /* may be NULL: all is missing */
    json_t *names;                     /* for expansions, such as "program_name"; may be NULL */
    json_t *shared;                    /* the variables of [supervisord] */
    json_t *own;                       /* those of the program; may be NULL */
    json_t *notes;                     /* as in import.h */
    char **error;
};

struct ini_scope scope_in(const struct ini_scope *outer, const struct ini_section *section);

/* NULL if missing. The caller frees it. */
char *scope_text(const struct ini_scope *scope, const char *key);
long scope_number(const struct ini_scope *scope, const char *key, long fallback, long least,
                  long most);
bool scope_flag(const struct ini_scope *scope, const char *key, bool fallback);
/* The index of the value among `choices`, in any letter case, or -1. They end in NULL. */
int scope_choice(const struct ini_scope *scope, const char *key, const char *const *choices);
/* As a config writes it: "0022". NULL if missing. */
json_t *scope_umask(const struct ini_scope *scope);
/* `directory`, absolute. NULL if missing. */
char *scope_directory(const struct ini_scope *scope);
/* Adds `environment` to `variables`. supervisord expands its own twice. */
void scope_environment(const struct ini_scope *scope, int expansions, json_t *variables);

/* Where supervisord's working directory is taken to be: beside the main file. */
NEVER_NULL char *scope_start(const struct ini_scope *scope);

bool scope_has(const struct ini_scope *scope, const char *key);
PRINTF(4, 5) void note(json_t *notes, const char *file, unsigned line, const char *text, ...);
/* Both are placed at the key's line, or the section's if it is missing. */
PRINTF(3, 4) void scope_note(const struct ini_scope *scope, const char *key, const char *text, ...);
PRINTF(3, 4) void scope_fail(const struct ini_scope *scope, const char *key, const char *text, ...);

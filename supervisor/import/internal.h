/* What the files of this directory share. Others use import.h. */
#pragma once

#include "base/json.h"

/* ---- sections.c ---- */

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

/* ---- python.c ---- */

struct ini_scope;

/* `text % names` in the value of `key`, for the conversions that make sense in a config: s, d and
 * their kin. */
char *python_format(const char *text, const struct ini_scope *scope, const char *key, char **error);

/* shlex.split */
bool split_command(const char *text, struct strings *words, char **error);

/* Sets each of A="x",B=y in `variables`. supervisord skips whatever stands where a comma should,
 * and whatever follows a bare #; `lossy` tells that it would. */
bool split_environment(const char *text, json_t *variables, bool *lossy, char **error);

/* ---- scope.c ---- */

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

/* What `name` expands to in the value of `key`, or NULL. The caller frees it. */
char *scope_look_up(const struct ini_scope *scope, const char *key, const char *name);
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

/* ---- supervisord.c and program.c: from sections to the keys of a config ---- */

/* The file at `path`, and its includes. */
json_t *convert_supervisord(const char *path, json_t *notes, char **error);
/* One process of a [program:x] section: adds all keys but the name. `inherited` holds the `user`,
 * `umask`, `limits` and `workdir` that [supervisord] gives, where it does. */
void convert_process(const struct ini_scope *scope, const json_t *inherited, json_t *app);

/* The values of one supervisord section, expanded and typed.
 *
 * A bad value is left in `*error`, which keeps the first, and reads as a missing one. So a caller
 * reads all that it wants, and checks once. */
#include <sys/utsname.h>

#include "fs/file.h"
#include "supervisor/import/internal.h"

struct ini_scope scope_in(const struct ini_scope *outer, const struct ini_section *section)
{
    struct ini_scope scope = *outer;
    scope.section = section;
    return scope;
}

static const struct ini_option *option_of(const struct ini_scope *scope, const char *key)
{
    return take_option(scope->sections, scope->section, key);
}

bool scope_has(const struct ini_scope *scope, const char *key)
{
    return option_of(scope, key) != NULL;
}

/* "FILE:LINE: key: remark", at the key's line, or the section's if it is missing. */
static char *placed(const struct ini_scope *scope, const char *key, const char *remark)
{
    const struct ini_option *option = option_of(scope, key);
    return format("%s:%u: %s: %s", option ? option->file : scope->section->file,
                  option ? option->line : scope->section->line, key, remark);
}

void note(json_t *notes, const char *file, unsigned line, const char *text, ...)
{
    AUTO_FREE char *remark = FORMAT_REST(text);
    AUTO_FREE char *whole = format("%s:%u: %s", file, line, remark);
    json_object_set_nocheck(notes, whole, json_true());
}

void scope_note(const struct ini_scope *scope, const char *key, const char *text, ...)
{
    AUTO_FREE char *remark = FORMAT_REST(text);
    AUTO_FREE char *line = placed(scope, key, remark);
    json_object_set_nocheck(scope->notes, line, json_true());
}

void scope_fail(const struct ini_scope *scope, const char *key, const char *text, ...)
{
    AUTO_FREE char *remark = FORMAT_REST(text);
    if (!*scope->error)
        *scope->error = placed(scope, key, remark);
}

char *scope_look_up(const struct ini_scope *scope, const char *key, const char *name)
{
    if (same_string(name, "here"))
        return path_directory(option_of(scope, key)->file);
    const char *variable = after_prefix(name, "ENV_");
    const char *value =
        variable ? string_member(scope->own, variable) : string_member(scope->names, name);
    if (variable && !value)
        value = string_member(scope->shared, variable);
    if (value)
        return copy_string(value);

    struct utsname system;
    if (variable)
        value = getenv(variable);
    else if (same_string(name, "host_node_name") && uname(&system) == 0)
        value = system.nodename;
    if (value)
        scope_note(scope, key, "%%(%s)s is fixed at the value that it has now", name);
    return copy_string(value);
}

static char *expanded(const struct ini_scope *scope, const char *key, int times)
{
    const struct ini_option *option = option_of(scope, key);
    char *text = option ? copy_string(option->value) : NULL;
    for (int i = 0; text && i < times; i++) {
        AUTO_FREE char *before = text;
        AUTO_FREE char *reason = NULL;
        text = python_format(before, scope, key, &reason);
        if (!text)
            scope_fail(scope, key, "%s", reason);
    }
    return text;
}

char *scope_text(const struct ini_scope *scope, const char *key)
{
    return expanded(scope, key, 1);
}

static long number_in_base(const struct ini_scope *scope, const char *key, int base, long fallback,
                           long least, long most)
{
    AUTO_FREE char *text = scope_text(scope, key);
    if (!text)
        return fallback;
    const char *digits = base == 8 && after_prefix(text, "0o") ? text + 2 : text;
    char *end;
    long number = strtol(digits, &end, base);
    if (*digits && !*end && number >= least && number <= most)
        return number;
    scope_fail(scope, key,
               base == 8 ? "\"%s\" is not an octal number from %lo to %lo"
                         : "\"%s\" is not a whole number from %ld to %ld",
               text, least, most);
    return fallback;
}

long scope_number(const struct ini_scope *scope, const char *key, long fallback, long least,
                  long most)
{
    return number_in_base(scope, key, 10, fallback, least, most);
}

json_t *scope_umask(const struct ini_scope *scope)
{
    long mask = number_in_base(scope, "umask", 8, -1, 0, 0777);
    return mask < 0 ? NULL : json_sprintf("%04lo", mask);
}

int scope_choice(const struct ini_scope *scope, const char *key, const char *const *choices)
{
    AUTO_FREE char *text = scope_text(scope, key);
    for (int i = 0; text && choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    return -1;
}

bool scope_flag(const struct ini_scope *scope, const char *key, bool fallback)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int index = scope_choice(scope, key, words);
    if (index < 0 && scope_has(scope, key))
        scope_fail(scope, key, "\"%s\" is neither true nor false", option_of(scope, key)->value);
    return index < 0 ? fallback : index % 2 == 1;
}

char *scope_start(const struct ini_scope *scope)
{
    return path_directory(scope->sections->files.items[0]);
}

char *scope_directory(const struct ini_scope *scope)
{
    AUTO_FREE char *written = scope_text(scope, "directory");
    AUTO_FREE char *start = scope_start(scope);
    if (written && *written != '/')
        scope_note(scope, "directory", "a relative path is taken to start at %s", start);
    return written ? path_from(start, written) : NULL;
}

void scope_environment(const struct ini_scope *scope, int expansions, json_t *variables)
{
    AUTO_FREE char *text = expanded(scope, "environment", expansions);
    AUTO_FREE char *reason = NULL;
    bool lossy = false;
    if (text && !split_environment(text, variables, &lossy, &reason))
        scope_fail(scope, "environment", "%s", reason);
    else if (lossy)
        scope_note(scope, "environment",
                   "supervisord drops a part of this, and so does the import; a value or a comma "
                   "seems to lack quotes");
}

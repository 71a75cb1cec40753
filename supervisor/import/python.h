/* The pieces of Python through which supervisord reads values, quirks included. */
#pragma once

#include "base/json.h"

/* Gives the value of a name, or NULL. The caller frees it. */
typedef char *name_lookup(void *context, const char *name);

/* `text % names`, for the conversions that make sense in a config: s, d and their kin. */
char *python_format(const char *text, name_lookup *lookup, void *context, char **error);

/* shlex.split */
bool split_command(const char *text, struct strings *words, char **error);

/* Sets each of A="x",B=y in `variables`. supervisord skips whatever stands where a comma should,
 * and whatever follows a bare #; `lossy` tells that it would. */
bool split_environment(const char *text, json_t *variables, bool *lossy, char **error);

/* What `molt run` or `molt check` was asked to read, in the form that config_load takes. */
#pragma once

#include "base/json.h"
#include "supervisor/cli/arguments.h"

json_t *make_origin(const struct arguments *arguments, char **error);
/* The resolved folder of the project, which the caller frees. NULL with errno if it is gone. */
char *origin_folder(const json_t *origin);
/* A valid name for an app that runs the module or program at `path`. */
NEVER_NULL char *name_after(const char *path);
/* Whether `path` is named like a module: "x.so" or "x.so.1". */
bool names_module(const char *path);

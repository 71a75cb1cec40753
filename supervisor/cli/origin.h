/* What `molt run`, `check` or `exec` was asked to read, in the form that config_load takes. */
#pragma once

#include "base/json.h"
#include "supervisor/cli/arguments.h"

json_t *make_origin(const struct arguments *arguments, char **error);
/* The resolved folder of the project, which the caller frees. NULL with errno if it is gone. */
char *origin_folder(const json_t *origin);

/* Procfiles, with `.env`, PORT and PS as foreman has them. */
#pragma once

#include "base/json.h"

/* "Procfile", "Procfile.dev" and "web.Procfile" do; "Procfile.conf" does not. */
bool names_procfile(const char *path);

/* [{"line": N, "app": {keys as in a config file}}], or NULL. `path` is absolute. */
json_t *procfile_read(const char *path, char **error);

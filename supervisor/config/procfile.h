/* Procfiles, with `.env`, PORT and PS as foreman has them. */
#pragma once

#include "base/json.h"

/* "Procfile", "Procfile.dev" and "web.Procfile" do; "Procfile.conf" does not. */
bool names_procfile(const char *path);

/* An array of apps with keys as in a config file, or NULL. Appends the number of each one's line to
 * the array `lines`, which may be NULL. `path` is absolute. */
json_t *procfile_read(const char *path, json_t *lines, char **error);

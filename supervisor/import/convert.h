/* From supervisord's sections to the keys of a config. */
#pragma once

#include "supervisor/import/scope.h"

/* The file at `path`, and its includes. */
json_t *convert_supervisord(const char *path, json_t *notes, char **error);
/* One process of a [program:x] section: adds all keys but the name. `inherited` holds the `user`,
 * `umask`, `limits` and `workdir` that [supervisord] gives, where it does. */
void convert_process(const struct ini_scope *scope, const json_t *inherited, json_t *app);

/* One process of a [program:x] section as an app. */
#pragma once

#include "supervisor/import/scope.h"

/* Adds the keys for all but the name and the order. `inherited` holds the `user`, `umask`, `limits`
 * and `workdir` that [supervisord] gives, where it does. */
void convert_process(const struct scope *scope, const json_t *inherited, json_t *app);

/* output.c: adds `log`, and remarks on where output went. */
void convert_output(const struct scope *scope, json_t *app);

/* Finding libraries, symbols and resources. */
#pragma once

#include "runner/domain.h"

/* Learns where to look from the search path that the supervisor set, and then gives the loader's
 * variables their user's values back, for the module's children. */
void resolver_init(const char *module_path);
/* Opens the library at `path` for good. What it needs and the loader cannot find is asked of the
 * `resolve` hooks so far loaded. The error is for a user. */
void *resolver_open(const char *path, char **error);

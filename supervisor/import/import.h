/* Other supervisors' files as molt config. */
#pragma once

#include "base/json.h"

/* The config for a Procfile or a supervisord file at the absolute `path`; NULL if it is bad. What
 * has no counterpart, or means something else now, becomes a key of the object `notes`:
 * "FILE:LINE: remark". */
char *import_file(const char *path, json_t *notes, char **error);

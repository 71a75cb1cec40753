/* A supervisord file and its includes, as the keys of a config. */
#pragma once

#include "supervisor/import/import.h"

json_t *convert_supervisord(const char *path, struct notes *notes, char **error);

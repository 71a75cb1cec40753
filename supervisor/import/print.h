/* JSON as a config for people to read and edit. */
#pragma once

#include "base/json.h"

/* Strings are as json_bytes makes them. The text holds no control character but newlines. */
NEVER_NULL char *print_config(json_t *config);

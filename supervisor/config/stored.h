/* An app's flat values, and the `text` of its settings, which is those values as JSON.
 *
 * The text lies in state directories, so it must parse in every later molt: a key may be added,
 * but none may change its meaning or stop accepting a value. */
#pragma once

#include "supervisor/config/block.h"

/* Members that no key can name. */
#define STORED_HOME "_home"
#define STORED_DEV "_dev"
#define STORED_VARIABLES "_env" /* what `env_file` held */

struct settings *settings_from_values(const json_t *values, struct config_mistake *mistake);
json_t *settings_values(const struct settings *settings);
/* Reads `env_file` into the values. */
bool read_env_files(json_t *values, struct config_mistake *mistake);

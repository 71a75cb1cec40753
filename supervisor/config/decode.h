/* From JSON to a struct, by a table of keys. */
#pragma once

#include "supervisor/config/block.h"
#include "supervisor/config/keys.h"

/* `written` with each group's members under their dotted names, and each command as a list.
 * A group that was set to false stays, as false. Unknown keys are mistakes if `strict`, else kept.
 */
json_t *flatten(const struct config_key *table, json_t *written, bool strict,
                struct config_mistake *mistake);

/* Fills the zeroed `target` from flat `values` and the table's defaults. Even after a failure,
 * the caller frees what it holds. */
bool decode(const struct config_key *table, const json_t *values, void *target,
            struct config_mistake *mistake);

/* The texts of a list that passed `decode`, or of a lone item. */
struct strings list_items(const json_t *value);

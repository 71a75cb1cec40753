/* All that the next supervisor needs, whether this one is upgraded or killed: a record for each
 * app, and one for the supervisor. Released versions wrote their keys, so none may be renamed.
 *
 * A killed supervisor may have acted after it last saved. A process that it launched then belongs
 * to no record and is killed as a stray; anything else that it did is harmless to do again. */
#pragma once

#include "base/json.h"

/* After each turn. With `leaving`, also all that is in transit. Sets supervisor.unsaved. */
void save_records(bool leaving);
/* `records` are as journal_open gives them. */
bool resume_records(const json_t *records, bool upgraded, char **error);

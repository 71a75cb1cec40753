/* The live records and state.json, read as the released molt wrote them. */
#pragma once

#include "tests/extra/released/released.h"

#define SUPERVISOR_RECORD "(supervisor)"

/* Begins an upgrade to the working tree, which pauses once the old supervisor has gone. Returns the
 * records that it left, by name. */
json_t *pause_upgrade(void);
/* While it is paused, gives the next supervisor other `members`, as JSON, in the object at `path`,
 * which starts with the record's name. `records` changes too. */
void amend_record(json_t *records, const char *path, const char *members);
void finish_upgrade(void);

/* The state.json of each app that has one, by name. */
json_t *read_state_files(void);
/* As check_carried_over, for either of the above. The order of a table of settings is free. */
void check_records(const char *what, json_t *expected, json_t *found, const char *const *changing);

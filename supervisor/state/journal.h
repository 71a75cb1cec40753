/* The supervisor's live state, as named records in memory that the keeper holds.
 *
 * Records are appended as lines, "NAME JSON", and the last whole one of a name counts. So a
 * supervisor that is killed in mid-write leaves the old record or the new. */
#pragma once

#include "base/json.h"

/* Where a name's latest line is. Its owner keeps it; all zeros is a record never written. */
struct journal_record {
    struct journal_record *next, **previous;
    size_t offset, length;
};

/* Uses `fd`, a kept descriptor number, making the memory if it is not `inherited`. Returns the
 * records as an object of their JSON texts, or NULL on failure. */
json_t *journal_open(int fd, bool inherited);
/* NULL removes the record. */
void journal_put(struct journal_record *record, const char *name, const char *json);
/* Writes what has been put. Every inherited record that still counts must have been put again
 * before the first commit. */
bool journal_commit(void);

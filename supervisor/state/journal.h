/* The supervisor's live state, as named records in memory that the keeper holds.
 *
 * Records are appended as lines, "NAME JSON", and the last whole one of a name counts. A
 * successor finds all of a commit or none of it. */
#pragma once

#include "base/json.h"
#include "base/list.h"

/* Where a name's latest line is. Its owner keeps it; all zeros is a record never written. */
struct journal_record {
    TAILQ_ENTRY(journal_record) link;
    size_t offset, length;
};

/* Uses `fd`, a kept descriptor number, making the memory if it is not `inherited`. Returns the
 * records as an object of their JSON texts, or NULL on failure. */
json_t *journal_open(int fd, bool inherited);
/* NULL removes the record. */
void journal_put(struct journal_record *record, const char *name, const char *json);
/* Writes what has been put. Every inherited record that still counts must have been put again
 * before the first commit. This may put fresh memory under the descriptor, and then counts only
 * once the keeper has been told: see kept_replace.
 *
 * False, with errno, if not even the live records alone can be written. The journal then holds an
 * earlier commit, and the next one tries again. */
bool journal_commit(void);

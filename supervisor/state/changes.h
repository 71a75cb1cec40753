/* The form in which domain data is written down: a log with a line for each write.
 *
 * *Changes* are an object whose members are strings that hold JSON text, or null to remove the key.
 * A torn last line is a write that was never acknowledged, and is ignored. */
#pragma once

#include "base/json.h"

/* What the log's lines add up to. Also safe off the loop. */
json_t *changes_fold(const struct buffer *log);
/* As a line of a log. The caller frees it. */
NEVER_NULL char *changes_line(const json_t *changes);
/* What a member counts against the limit on an app's data. */
int64_t changes_weight(const char *key, const json_t *value);
/* Whether a log that was `compact` bytes long when it was last folded is worth folding again. */
bool changes_bloated(size_t length, size_t compact);

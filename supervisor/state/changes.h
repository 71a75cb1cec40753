/* The form in which domain data is written down: an append_log with a line for each write.
 *
 * *Changes* are an object whose members are strings that hold JSON text, or null to remove the key.
 */
#pragma once

#include "base/json.h"

/* What the log's lines add up to. Also safe off the loop. */
json_t *changes_fold(const struct buffer *log);
/* As a line of a log. The caller frees it. */
struct buffer changes_line(json_t *changes);

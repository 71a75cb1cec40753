/* An app's history, written and read off the event loop, in order. */
#pragma once

#include "base/buffer.h"
#include "supervisor/loop/work.h"

/* Appends a line to DIRECTORY/history.jsonl at the next history_flush. Old lines are dropped once
 * there are a thousand or so. A line that a full disk refuses is lost whole. */
void history_add(const char *directory, const char *line);
void history_flush(void);

extern struct lane history_lane;
/* Adds a JSON array of the lines, oldest first. Call it in that lane, to follow the writes. */
void history_read(const char *directory, struct buffer *out);

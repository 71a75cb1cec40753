/* An app's history, written and read off the event loop, in order. */
#pragma once

/* Appends a line to DIRECTORY/history.jsonl at the next history_flush. Old lines are dropped once
 * there are a thousand or so. A line that a full disk refuses is lost whole. */
void history_add(const char *directory, const char *line);
void history_flush(void);
/* `done` gets a JSON array of the lines, oldest first. */
void history_read(const char *directory, void (*done)(void *context, const char *array),
                  void *context);

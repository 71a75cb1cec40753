/* Reads one log, from its rotated files through to the current one and on across rotations, while
 * a supervisor may be writing it. Needs no event loop. */
#pragma once

#include "base/strings.h"
#include "base/units.h"

struct log_line {
    const char *bytes; /* without the newline; valid until the reader is next used */
    size_t length;
    /* For ordering: the line's own timestamp, else the one before it, else its file's. */
    struct label time;
};

struct log_reader;

/* Starts `*lines` lines before the end, and lowers that to how many there are. `entries` is a
 * recent listing of the log's directory. A log that does not exist yet is an empty one. */
NEVER_NULL struct log_reader *log_reader_open(const char *path, const struct strings *entries,
                                              uint64_t *lines);
/* False at the end, for now. */
bool log_reader_next(struct log_reader *reader, struct log_line *line);
/* What made the reader skip something since the last call, or NULL. The caller frees it. */
char *log_reader_error(struct log_reader *reader);
void log_reader_close(struct log_reader *reader);

/* Several logs read as one, in order of time. Needs no event loop. */
#pragma once

#include "supervisor/logs/reader.h"

struct log_source {
    char *app; /* NULL for molt's own log */
    unsigned index;
    struct log_reader *reader;
    uint64_t allowance; /* how many more lines a merge may take */
    struct log_line line;
};

/* Calls `take` with each source in turn whose `line` is the earliest, until each is at its end or
 * has used up its allowance. */
void log_merge(struct log_source *sources, size_t count,
               void (*take)(const struct log_source *source, void *context), void *context);

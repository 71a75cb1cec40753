/* Printing a line of a log file, whichever form it was written in. */
#pragma once

#include "supervisor/logs/merge.h"

struct log_style {
    bool json;
    bool coloured;
    size_t name_width; /* 0 for no column of names */
};

void print_log_line(const struct log_source *source, const struct log_style *style);

/* Rows of text in aligned columns. */
#pragma once

#include "ipc/message.h"

enum {
    MOST_COLUMNS = 12
};

/* All zeros is an empty table. */
struct table {
    struct buffer text; /* a cell ends in a NUL, and a row in a newline */
    size_t widths[MOST_COLUMNS];
    size_t column;
};

void table_cell(struct table *table, const char *text);
/* A JSON string or number; "-" for anything else. */
void table_value(struct table *table, struct slice value);
void table_end_row(struct table *table);
/* Between rows: lines that belong to no column. Adds nothing unless `value` is a string. */
void table_remark(struct table *table, const char *label, struct slice value);
/* Also frees it. */
void table_print(struct table *table);

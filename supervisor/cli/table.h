/* Rows of text in aligned columns. */
#pragma once

#include "base/buffer.h"

enum {
    MOST_COLUMNS = 12
};

struct table {
    struct buffer text; /* a cell ends in a NUL, and a row in a newline */
    size_t widths[MOST_COLUMNS];
    size_t column;
};

/* Spaces separate them. */
struct table table_with_headings(const char *headings);
void table_cell(struct table *table, const char *text);
void table_end_row(struct table *table);
/* Between rows: lines that belong to no column. NULL adds nothing. */
void table_remark(struct table *table, const char *label, const char *text);
/* Also frees it. */
void table_print(struct table *table);

/* Rows of text in aligned columns. */
#pragma once

#include "base/json.h"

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
/* A string or a number; "-" for anything else. */
void table_member(struct table *table, const json_t *object, const char *name);
void table_end_row(struct table *table);
/* Between rows: lines that belong to no column. NULL adds nothing. */
void table_remark(struct table *table, const char *label, const char *text);
/* Also frees it. */
void table_print(struct table *table);

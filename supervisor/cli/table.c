/* Rows of text in aligned columns. */
#include "base/text.h"
#include "supervisor/cli/cli.h"

enum {
    GAP = 2
};

static size_t count_characters(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += ((unsigned char)text[i] & 0xc0) != 0x80;
    return count;
}

void table_cell(struct table *table, const char *text)
{
    size_t start = table->text.length;
    add_printable(&table->text, text, strlen(text), false);
    buffer_add(&table->text, "", 1);
    size_t width = count_characters(table->text.bytes + start, table->text.length - 1 - start);
    if (width > table->widths[table->column])
        table->widths[table->column] = width;
    table->column++;
}

void table_value(struct table *table, struct slice value)
{
    int64_t number;
    AUTO_FREE char *text =
        value_integer(value, &number) ? copy_bytes(value.bytes, value.length) : value_string(value);
    table_cell(table, text && *text ? text : "-");
}

struct table table_with_headings(const char *headings)
{
    struct table table = {0};
    AUTO_FREE char *copy = copy_bytes(headings, strlen(headings));
    char *rest = copy;
    do
        table_cell(&table, strsep(&rest, " "));
    while (rest);
    table_end_row(&table);
    return table;
}

void table_end_row(struct table *table)
{
    table->text.bytes[table->text.length - 1] = '\n';
    table->column = 0;
}

void table_remark(struct table *table, const char *label, const char *text)
{
    if (!text)
        return;
    buffer_format(&table->text, "  %s", label);
    add_lines(&table->text, text, "    | ");
}

void table_print(struct table *table)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t at = 0, column = 0; at < table->text.length;) {
        const char *cell = table->text.bytes + at;
        size_t length = strcspn(cell, "\n");
        buffer_add(&out, cell, length);
        if (cell[length] == '\n') {
            buffer_add(&out, "\n", 1);
            column = 0;
        } else {
            size_t padding = table->widths[column++] + GAP - count_characters(cell, length);
            buffer_format(&out, "%*s", (int)padding, "");
        }
        at += length + 1;
    }
    print_buffer(&out);
    buffer_free(&table->text);
}

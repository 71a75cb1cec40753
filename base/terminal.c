#include "base/terminal.h"

#include "base/strings.h"
#include "base/text.h"

enum {
    /* A longer name sticks out rather than push every other app's lines to the right. */
    WIDEST_COLUMN = 24
};

bool wants_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");
    return isatty(fd) && !(refusal && *refusal) && !same_string(getenv("TERM"), "dumb");
}

void add_name_column(struct buffer *out, const char *name, size_t width, unsigned index,
                     bool coloured)
{
    /* No red: that is for errors. */
    static const int colours[] = {36, 33, 32, 35, 34, 96, 93, 92, 95, 94};
    if (coloured)
        buffer_format(out, "\033[%dm", colours[index % COUNT(colours)]);
    add_printable(out, name, strlen(name), false);
    for (size_t at = strlen(name); at < width && at < WIDEST_COLUMN; at++)
        buffer_add_string(out, " ");
    buffer_add_string(out, coloured ? " |\033[0m " : " | ");
}

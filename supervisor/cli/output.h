/* Printing. Whatever came from an app, a file or the supervisor passes through here, so that it
 * cannot drive the terminal. */
#pragma once

#include "ipc/message.h"

/* Says "molt: ..." on standard error, and returns `status`. */
PRINTF(2, 3) int complain(int status, const char *text, ...);
/* Prints a line. In both, any further lines are indented. */
PRINTF(1, 2) void say(const char *text, ...);

/* Appends `text` and a newline, with `indent` before each line but the first. */
void add_lines(struct buffer *out, const char *text, const char *indent);
void print_buffer(const struct buffer *out);
/* Prints the value on a line as it came, but for escapes in place of control characters. */
void print_json(struct slice value);

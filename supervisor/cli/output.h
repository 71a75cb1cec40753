/* Printing. Whatever came from an app, a file or the supervisor passes through here, so that it
 * cannot drive the terminal. */
#pragma once

#include "base/json.h"
#include "base/units.h"
#include "ipc/message.h"
#include "supervisor/cli/arguments.h"

/* Prints a line, with any further ones indented. */
PRINTF(1, 2) void say(const char *text, ...);
/* The same on standard error, as "molt: ...". */
PRINTF(1, 2) void complain(const char *text, ...);
/* Complains, and ends the program with an enum exit_status. */
PRINTF(2, 3) _Noreturn void quit(int status, const char *text, ...);
/* Returns `status`, unless the output cannot be written. */
int finish_output(int status);

/* Appends `text` and a newline, with `indent` before each line but the first. */
void add_lines(struct buffer *out, const char *text, const char *indent);
void print_buffer(const struct buffer *out);
/* Prints the value on a line as it came, but for escapes in place of control characters. */
void print_json(struct slice value);

json_t *parse_answer(struct slice answer);
/* With --json as it came, and otherwise through `for_people`. */
void print_answer(const struct arguments *arguments, struct slice answer,
                  void (*for_people)(const json_t *answer));
/* Members as people read them. */
const char *text_or_dash(const json_t *object, const char *name);
struct label size_member(const json_t *object, const char *name);

/* Bytes from apps and file names, made safe for where they are going. */
#pragma once

#include "base/buffer.h"

/* The length of the valid UTF-8 sequence at `bytes`, or 0. */
size_t utf8_length(const char *bytes, size_t available);
bool is_utf8(const char *text);

/* How many of the first bytes are printable ASCII, and no quote or backslash. */
size_t plain_length(const char *bytes, size_t length);

/* Appends a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void add_json_string(struct buffer *out, const char *bytes, size_t length);

/* Appends text that cannot drive a terminal or start a line: control characters other than tab,
 * and bytes that are not UTF-8, are shown as \xNN. With `colour`, sequences that only set colour
 * or weight pass, and are reset at the end; without it they are dropped. */
void add_printable(struct buffer *out, const char *bytes, size_t length, bool colour);

/* Runs of lines, each ending in a newline, as this part passes them around. */
#pragma once

#include "base/buffer.h"

/* Of the first line, without its newline; `length` if there is none. */
size_t line_length(const char *bytes, size_t length);
/* Of all whole lines, with their newlines. */
size_t whole_lines_length(const char *bytes, size_t length);
uint64_t count_lines(const char *bytes, size_t length);
/* The length of a line without the carriage return of a CRLF. */
size_t without_return(const char *line, size_t length);
/* How much of a line fits in `room` without cutting a character in two. */
size_t piece_length(const char *line, size_t length, size_t room);
/* Appends the line that stands where `count` others were dropped. */
void add_drop_mark(struct buffer *out, uint64_t count, const char *reason);

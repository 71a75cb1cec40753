/* A file of lines that only grows, until its owner replaces it by the lines that still count.
 *
 * A kill or a full disk may leave the start of a line at the end. That was never acknowledged, so
 * it is not read, and is cut off before the next line. On failure the cause is in errno. */
#pragma once

#include "base/buffer.h"

struct append_log {
    int fd;
    size_t length; /* of its whole lines */
    bool torn;     /* something may follow them */
};

/* The log in `fd`, whose first `length` bytes are `content`. */
struct append_log append_log_of(int fd, const char *content, size_t length);
/* Adds all the lines or none. After a kill in the middle, several lines begin with a NUL. */
bool append_log_add(struct append_log *log, const char *lines, size_t length);
/* Whether it is worth replacing by `live` bytes. */
bool append_log_is_bloated(const struct append_log *log, size_t live);
/* For a log in memory that the keeper holds: puts fresh memory with these lines under the same
 * descriptor number, or changes nothing. */
bool append_log_replace(struct append_log *log, const char *label, const struct buffer *lines);

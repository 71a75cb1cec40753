/* Growing bytes. All zeros is an empty buffer; once it holds anything, a NUL follows the end. */
#pragma once

#include "base/memory.h"

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))

/* Room for `length` more bytes. Write there, then call buffer_grew. */
NEVER_NULL char *buffer_reserve(struct buffer *buffer, size_t length);
void buffer_grew(struct buffer *buffer, size_t length);

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_string(struct buffer *buffer, const char *text);
PRINTF(2, 3) void buffer_format(struct buffer *buffer, const char *text, ...);

/* Drops `length` bytes from the front. */
void buffer_consume(struct buffer *buffer, size_t length);
/* Hands the content over as a string, and leaves the buffer empty. */
NEVER_NULL char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

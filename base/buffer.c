#include "base/buffer.h"

char *buffer_reserve(struct buffer *buffer, size_t length)
{
    size_t needed = buffer->length + length + 1;
    if (!buffer->bytes || needed > buffer->capacity) {
        buffer->capacity = needed > 2 * buffer->capacity ? needed : 2 * buffer->capacity;
        buffer->bytes = reallocate(buffer->bytes, buffer->capacity, 1);
    }
    return buffer->bytes + buffer->length;
}

void buffer_grew(struct buffer *buffer, size_t length)
{
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    char *end = buffer_reserve(buffer, length);
    if (length)
        memcpy(end, bytes, length);
    buffer_grew(buffer, length);
}

void buffer_add_string(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *text, ...)
{
    AUTO_FREE char *piece = FORMAT_REST(text);
    buffer_add_string(buffer, piece);
}

void buffer_consume(struct buffer *buffer, size_t length)
{
    if (!length)
        return;
    buffer->length -= length;
    memmove(buffer->bytes, buffer->bytes + length, buffer->length + 1);
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer->bytes ? buffer->bytes : copy_bytes("", 0);
    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

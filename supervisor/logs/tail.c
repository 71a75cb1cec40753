#include "supervisor/logs/tail.h"

#include "base/text.h"
#include "supervisor/logs/lines.h"

enum {
    TAIL_BYTES = 2048,
    TAIL_LINES = 20,
};

void tail_add(struct buffer *tail, const char *bytes, size_t length)
{
    size_t fresh = length < TAIL_BYTES ? length : TAIL_BYTES;
    if (tail->length + fresh > TAIL_BYTES)
        buffer_consume(tail, tail->length + fresh - TAIL_BYTES);
    buffer_add(tail, bytes + length - fresh, fresh);
}

char *tail_text(const struct buffer *tail)
{
    const char *bytes = tail->bytes;
    size_t length = tail->length;
    while (length && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r'))
        length--;
    uint64_t left = count_lines(bytes, length);
    /* A full tail begins in the middle of a line. */
    uint64_t wanted = tail->length == TAIL_BYTES && left > 1 ? left - 1 : left;
    struct buffer text = {0};
    for (size_t at = 0; at < length; left--) {
        size_t line = line_length(bytes + at, length - at);
        if (left <= wanted && left <= TAIL_LINES) {
            buffer_add_string(&text, text.length ? "\n" : "");
            add_printable(&text, bytes + at, without_return(bytes + at, line), false);
        }
        at += line + 1;
    }
    return buffer_take(&text);
}

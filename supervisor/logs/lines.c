#include "supervisor/logs/lines.h"

#include "base/text.h"

size_t line_length(const char *bytes, size_t length)
{
    const char *end = memchr(bytes, '\n', length);
    return end ? (size_t)(end - bytes) : length;
}

size_t whole_lines_length(const char *bytes, size_t length)
{
    const char *end = memrchr(bytes, '\n', length);
    return end ? (size_t)(end - bytes) + 1 : 0;
}

uint64_t count_lines(const char *bytes, size_t length)
{
    uint64_t count = 0;
    for (size_t at = 0; at < length; at += line_length(bytes + at, length - at) + 1)
        count++;
    return count;
}

size_t without_return(const char *line, size_t length)
{
    return length && line[length - 1] == '\r' ? length - 1 : length;
}

size_t piece_length(const char *line, size_t length, size_t room)
{
    if (length <= room)
        return length;
    for (size_t back = 1; back < 4 && back < room; back++) {
        size_t start = room - back;
        if (utf8_length(line + start, length - start) > back)
            return start;
    }
    return room;
}

void add_drop_mark(struct buffer *out, uint64_t count, const char *reason)
{
    buffer_format(out, "molt: dropped %ju line%s here: %s\n", (uintmax_t)count,
                  count == 1 ? "" : "s", reason);
}

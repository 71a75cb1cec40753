#include "base/text.h"

size_t utf8_length(const char *bytes, size_t available)
{
    const unsigned char *at = (const unsigned char *)bytes;
    if (at[0] < 0x80)
        return 1;
    size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc2 || at[0] > 0xf4 || length > available)
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF. */
    unsigned low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < low || at[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

bool is_utf8(const char *text)
{
    for (size_t step; *text; text += step)
        if (!(step = utf8_length(text, strnlen(text, 4))))
            return false;
    return true;
}

/* For a byte or a vector of them. Past ASCII, a signed byte is negative. */
#define IS_SPECIAL(byte) (((byte) < ' ') | ((byte) == '"') | ((byte) == '\\') | ((byte) == 0x7f))

/* Sixteen bytes at a time, which takes two thirds off a call that carries 100 kB. */
size_t plain_length(const char *bytes, size_t length)
{
    typedef signed char block __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    size_t at = 0;
    for (block next; length - at >= sizeof next; at += sizeof next) {
        memcpy(&next, bytes + at, sizeof next);
        halves special = (halves)IS_SPECIAL(next);
        if (special[0] | special[1])
            break;
    }
    while (at < length && !IS_SPECIAL((signed char)bytes[at]))
        at++;
    return at;
}

void add_json_string(struct buffer *out, const char *bytes, size_t length)
{
    buffer_add(out, "\"", 1);
    size_t plain = 0;
    for (size_t at = 0; (at += plain_length(bytes + at, length - at)) < length;) {
        unsigned char byte = (unsigned char)bytes[at];
        size_t step = utf8_length(bytes + at, length - at);
        if (step && byte >= ' ' && byte != '"' && byte != '\\') {
            at += step;
            continue;
        }
        buffer_add(out, bytes + plain, at - plain);
        if (!step)
            buffer_add_string(out, "\xef\xbf\xbd");
        else if (byte == '\n')
            buffer_add_string(out, "\\n");
        else if (byte < ' ')
            buffer_format(out, "\\u%04x", byte);
        else
            buffer_add(out, (char[]){'\\', (char)byte}, 2);
        plain = ++at;
    }
    buffer_add(out, bytes + plain, length - plain);
    buffer_add(out, "\"", 1);
}

/* The length of the "select graphic rendition" sequence at `bytes`, or 0. */
static size_t colour_length(const char *bytes, size_t available)
{
    if (available < 3 || bytes[0] != '\033' || bytes[1] != '[')
        return 0;
    size_t at = 2;
    while (at < available && bytes[at] >= '0' && bytes[at] <= ';')
        at++;
    return at < available && bytes[at] == 'm' ? at + 1 : 0;
}

static bool is_control(const char *bytes)
{
    const unsigned char *at = (const unsigned char *)bytes;
    return (at[0] < ' ' && at[0] != '\t') || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
}

void add_printable(struct buffer *out, const char *bytes, size_t length, bool colour)
{
    bool coloured = false;
    size_t plain = 0;
    for (size_t at = 0; (at += plain_length(bytes + at, length - at)) < length;) {
        size_t step = utf8_length(bytes + at, length - at);
        if (step && !is_control(bytes + at)) {
            at += step;
            continue;
        }
        buffer_add(out, bytes + plain, at - plain);
        step = colour_length(bytes + at, length - at);
        if (!step) {
            buffer_format(out, "\\x%02x", (unsigned char)bytes[at]);
        } else if (colour) {
            buffer_add(out, bytes + at, step);
            coloured = true;
        }
        plain = at += step ? step : 1;
    }
    buffer_add(out, bytes + plain, length - plain);
    if (coloured)
        buffer_add_string(out, "\033[0m");
}

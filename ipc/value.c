#include "ipc/message.h"

struct slice slice_of(const char *text)
{
    return (struct slice){text, text ? strlen(text) : 0};
}

/* In a checked value, only white space is as low as a space. */
static struct slice trimmed(struct slice value)
{
    while (value.length && (unsigned char)value.bytes[0] <= ' ')
        value = (struct slice){value.bytes + 1, value.length - 1};
    while (value.length && (unsigned char)value.bytes[value.length - 1] <= ' ')
        value.length--;
    return value;
}

bool value_check(struct slice text, char **error)
{
    return value_scan(text, NULL, NULL, 0, error);
}

bool value_members(struct slice object, const char *const *names, struct slice *values,
                   size_t count)
{
    AUTO_FREE char *error = NULL;
    return value_scan(object, names, values, count, &error) && trimmed(object).bytes[0] == '{';
}

struct slice value_member(struct slice object, const char *name)
{
    struct slice value;
    value_members(object, &name, &value, 1);
    return value;
}

static unsigned read_unit(const char **at)
{
    char digits[5] = "";
    memcpy(digits, *at + 2, 4);
    *at += 6;
    return (unsigned)strtoul(digits, NULL, 16);
}

static unsigned read_escape(const char **at)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = strchr(letters, (*at)[1]);
    if (letter) {
        *at += 2;
        return (unsigned)meanings[letter - letters];
    }
    unsigned unit = read_unit(at);
    if (unit < 0xd800 || unit > 0xdbff)
        return unit;
    return 0x10000 + ((unit - 0xd800) << 10) + (read_unit(at) - 0xdc00);
}

static char *put_utf8(char *out, unsigned code)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> (6 * more));
    while (more--)
        *out++ = (char)(0x80 | (code >> (6 * more) & 0x3f));
    return out;
}

char *value_string(struct slice value)
{
    value = trimmed(value);
    if (value.length < 2 || value.bytes[0] != '"')
        return NULL;
    AUTO_FREE char *text = reallocate(NULL, value.length, 1);
    char *out = text;
    for (const char *at = value.bytes + 1, *end = at + value.length - 2; at < end;) {
        if (*at != '\\') {
            *out++ = *at++;
            continue;
        }
        unsigned code = read_escape(&at);
        if (!code)
            return NULL;
        out = put_utf8(out, code);
    }
    *out = '\0';
    return take_pointer(&text);
}

bool value_is(struct slice value, const char *text)
{
    AUTO_FREE char *decoded = value_string(value);
    return decoded && strcmp(decoded, text) == 0;
}

bool value_integer(struct slice value, int64_t *integer)
{
    value = trimmed(value);
    bool negative = value.length && value.bytes[0] == '-';
    int64_t sum = 0;
    for (size_t i = negative; i < value.length; i++) {
        int digit = value.bytes[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? -digit : digit, &sum))
            return false;
    }
    if (value.length == negative)
        return false;
    *integer = sum;
    return true;
}

void add_value(struct buffer *out, struct slice value)
{
    buffer_add(out, value.bytes, value.length);
    char *end = out->bytes + out->length;
    for (const char *ending = "\n\r"; *ending; ending++)
        for (char *at = end - value.length; (at = memchr(at, *ending, (size_t)(end - at)));)
            *at = ' ';
}

void add_value_member(struct buffer *out, const char *name, struct slice value)
{
    if (!value.bytes)
        return;
    begin_member(out, name);
    add_value(out, value);
}

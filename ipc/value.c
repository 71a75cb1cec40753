/* The values of message.h, read by a strict, single-pass JSON scanner. */
#include <ctype.h>

#include "base/text.h"
#include "ipc/message.h"

struct json_scanner {
    const char *at, *end;
    const char *problem;
    unsigned depth;
    const char *const *names;
    struct slice *values;
    size_t count;
};

static bool pass_value(struct json_scanner *scanner);

static bool refuse(struct json_scanner *scanner, const char *problem)
{
    scanner->problem = problem;
    return false;
}

static char peek(const struct json_scanner *scanner)
{
    return scanner->at < scanner->end ? *scanner->at : (char)'\0';
}

static bool pass(struct json_scanner *scanner, char expected)
{
    if (peek(scanner) != expected)
        return false;
    scanner->at++;
    return true;
}

static void pass_space(struct json_scanner *scanner)
{
    for (char next; (next = peek(scanner)) == ' ' || next == '\n' || next == '\t' || next == '\r';)
        scanner->at++;
}

/* The UTF-16 unit whose four digits come next, or -1. */
static long pass_unit(struct json_scanner *scanner)
{
    char digits[5] = "";
    for (size_t i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)peek(scanner)))
            return -1;
        digits[i] = *scanner->at++;
    }
    return strtol(digits, NULL, 16);
}

/* The character for which the escape after a backslash stands, or -1. */
static long pass_escape(struct json_scanner *scanner)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; letters[i]; i++)
        if (pass(scanner, letters[i]))
            return meanings[i];
    long unit = pass(scanner, 'u') ? pass_unit(scanner) : -1;
    if (unit < 0)
        refuse(scanner, "a bad escape");
    if (unit < 0xd800 || unit > 0xdfff)
        return unit;
    long low = unit < 0xdc00 && pass(scanner, '\\') && pass(scanner, 'u') ? pass_unit(scanner) : -1;
    if (low >= 0xdc00 && low <= 0xdfff)
        return 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
    refuse(scanner, "half of a surrogate pair");
    return -1;
}

static bool pass_string(struct json_scanner *scanner)
{
    if (!pass(scanner, '"'))
        return refuse(scanner, "expected a quoted name");
    for (;;) {
        scanner->at += plain_length(scanner->at, (size_t)(scanner->end - scanner->at));
        if (pass(scanner, '"'))
            return true;
        if (pass(scanner, '\\')) {
            if (pass_escape(scanner) < 0)
                return false;
            continue;
        }
        if (scanner->at == scanner->end)
            return refuse(scanner, "expected a closing quote");
        if ((unsigned char)*scanner->at < ' ')
            return refuse(scanner, "a control character in a string");
        size_t length = utf8_length(scanner->at, (size_t)(scanner->end - scanner->at));
        if (!length)
            return refuse(scanner, "bytes that are not UTF-8");
        scanner->at += length;
    }
}

static bool pass_digits(struct json_scanner *scanner)
{
    const char *start = scanner->at;
    while (peek(scanner) >= '0' && peek(scanner) <= '9')
        scanner->at++;
    return scanner->at > start || refuse(scanner, "expected a digit");
}

static bool pass_number(struct json_scanner *scanner)
{
    pass(scanner, '-');
    if (!pass(scanner, '0') && !pass_digits(scanner))
        return false;
    if (pass(scanner, '.') && !pass_digits(scanner))
        return false;
    if (!pass(scanner, 'e') && !pass(scanner, 'E'))
        return true;
    if (!pass(scanner, '+'))
        pass(scanner, '-');
    return pass_digits(scanner);
}

static bool pass_word(struct json_scanner *scanner, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(scanner->end - scanner->at) < length || memcmp(scanner->at, word, length) != 0)
        return refuse(scanner, "expected a value");
    scanner->at += length;
    return true;
}

static struct slice since(const struct json_scanner *scanner, const char *start)
{
    return (struct slice){start, (size_t)(scanner->at - start)};
}

static bool pass_member(struct json_scanner *scanner)
{
    const char *start = scanner->at;
    if (!pass_string(scanner))
        return false;
    struct slice name = since(scanner, start);
    pass_space(scanner);
    if (!pass(scanner, ':'))
        return refuse(scanner, "expected ':'");
    pass_space(scanner);
    start = scanner->at;
    if (!pass_value(scanner))
        return false;
    AUTO_FREE char *decoded = scanner->depth == 1 ? value_string(name) : NULL;
    for (size_t i = 0; decoded && i < scanner->count; i++)
        if (strcmp(decoded, scanner->names[i]) == 0)
            scanner->values[i] = since(scanner, start);
    return true;
}

static bool pass_container(struct json_scanner *scanner, char closing)
{
    if (++scanner->depth > NESTING_LIMIT)
        return refuse(scanner, "nested more than 512 deep");
    scanner->at++;
    pass_space(scanner);
    if (peek(scanner) != closing) {
        do {
            pass_space(scanner);
            if (!(closing == '}' ? pass_member(scanner) : pass_value(scanner)))
                return false;
            pass_space(scanner);
        } while (pass(scanner, ','));
    }
    scanner->depth--;
    return pass(scanner, closing) ||
           refuse(scanner, closing == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static bool pass_value(struct json_scanner *scanner)
{
    char first = peek(scanner);
    switch (first) {
    case '"':
        return pass_string(scanner);
    case '{':
        return pass_container(scanner, '}');
    case '[':
        return pass_container(scanner, ']');
    case 't':
        return pass_word(scanner, "true");
    case 'f':
        return pass_word(scanner, "false");
    case 'n':
        return pass_word(scanner, "null");
    default:
        if (first == '-' || (first >= '0' && first <= '9'))
            return pass_number(scanner);
        return refuse(scanner, "expected a value");
    }
}

static struct json_scanner scanner_at(struct slice text)
{
    const char *start = text.bytes ? text.bytes : "";
    struct json_scanner scanner = {.at = start, .end = start + text.length};
    pass_space(&scanner);
    return scanner;
}

bool value_scan(struct slice text, const char *const *names, struct slice *values, size_t count,
                char **error)
{
    struct json_scanner scanner = scanner_at(text);
    scanner.names = names;
    scanner.values = values;
    scanner.count = count;
    for (size_t i = 0; i < count; i++)
        values[i] = (struct slice){0};
    if (pass_value(&scanner)) {
        pass_space(&scanner);
        if (scanner.at == scanner.end)
            return true;
        scanner.problem = "more after the value";
    }
    if (scanner.at == scanner.end)
        return FAIL(error, "%s at the end of the text", scanner.problem);
    return FAIL(error, "%s at byte %td", scanner.problem, scanner.at - text.bytes + 1);
}

bool value_next(struct slice array, struct slice *item)
{
    struct json_scanner scanner = scanner_at(array);
    if (item->bytes) {
        scanner.at = item->bytes + item->length;
        pass_space(&scanner);
    }
    if (!pass(&scanner, item->bytes ? ',' : '['))
        return false;
    pass_space(&scanner);
    const char *start = scanner.at;
    if (!pass_value(&scanner))
        return false;
    *item = since(&scanner, start);
    return true;
}

struct slice slice_of(const char *text)
{
    return (struct slice){text, text ? strlen(text) : 0};
}

bool value_check(struct slice text, char **error)
{
    return value_scan(text, NULL, NULL, 0, error);
}

bool value_members(struct slice object, const char *const *names, struct slice *values,
                   size_t count)
{
    AUTO_FREE char *error = NULL;
    struct json_scanner scanner = scanner_at(object);
    return value_scan(object, names, values, count, &error) && peek(&scanner) == '{';
}

struct slice value_member(struct slice object, const char *name)
{
    struct slice value;
    value_members(object, &name, &value, 1);
    return value;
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
    struct json_scanner scanner = scanner_at(value);
    if (!pass(&scanner, '"'))
        return NULL;
    AUTO_FREE char *text = reallocate(NULL, value.length, 1);
    char *out = text;
    while (scanner.at < scanner.end && *scanner.at != '"') {
        if (!pass(&scanner, '\\')) {
            *out++ = *scanner.at++;
            continue;
        }
        long code = pass_escape(&scanner);
        if (code <= 0)
            return NULL;
        out = put_utf8(out, (unsigned)code);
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
    struct json_scanner scanner = scanner_at(value);
    int sign = pass(&scanner, '-') ? -1 : 1;
    const char *digit = scanner.at;
    if (!pass_digits(&scanner))
        return false;
    int64_t sum = 0;
    for (; digit < scanner.at; digit++)
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, sign * (*digit - '0'), &sum))
            return false;
    pass_space(&scanner);
    if (scanner.at < scanner.end)
        return false;
    *integer = sum;
    return true;
}

void add_value_member(struct buffer *out, const char *name, struct slice value)
{
    if (!value.bytes)
        return;
    begin_member(out, name);
    buffer_add(out, value.bytes, value.length);
    char *end = out->bytes + out->length;
    for (const char *ending = "\n\r"; *ending; ending++)
        for (char *at = end - value.length; (at = memchr(at, *ending, (size_t)(end - at)));)
            *at = ' ';
}

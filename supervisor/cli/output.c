#include "supervisor/cli/output.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

void add_lines(struct buffer *out, const char *text, const char *indent)
{
    for (;;) {
        size_t length = strcspn(text, "\n");
        add_printable(out, text, length, false);
        buffer_add_string(out, "\n");
        if (!text[length] || !text[length + 1])
            return;
        buffer_add_string(out, indent);
        text += length + 1;
    }
}

static PRINTF(3, 0) void print_lines(FILE *file, const char *prefix, const char *text, va_list list)
{
    AUTO_FREE char *message = format_list(text, list);
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_string(&out, prefix);
    add_lines(&out, message, "  ");
    fwrite(out.bytes, 1, out.length, file);
}

int complain(int status, const char *text, ...)
{
    fflush(stdout);
    va_list list;
    va_start(list, text);
    print_lines(stderr, "molt: ", text, list);
    va_end(list);
    return status;
}

void say(const char *text, ...)
{
    va_list list;
    va_start(list, text);
    print_lines(stdout, "", text, list);
    va_end(list);
}

void print_buffer(const struct buffer *out)
{
    if (out->length)
        fwrite(out->bytes, 1, out->length, stdout);
}

/* Checked JSON can still hold DEL and the C1 controls in strings, and CR between values. */
void print_json(struct slice value)
{
    const unsigned char *bytes = (const unsigned char *)value.bytes;
    size_t plain = 0;
    for (size_t at = 0; (at += plain_length(value.bytes + at, value.length - at)) < value.length;
         at++) {
        bool two_bytes = bytes[at] == 0xc2 && bytes[at + 1] < 0xa0;
        if (!two_bytes && bytes[at] != 0x7f && bytes[at] != '\r')
            continue;
        fwrite(bytes + plain, 1, at - plain, stdout);
        at += two_bytes;
        if (bytes[at] != '\r')
            printf("\\u%04x", bytes[at]);
        plain = at + 1;
    }
    fwrite(bytes + plain, 1, value.length - plain, stdout);
    putchar('\n');
}

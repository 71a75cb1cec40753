/* Printing. Whatever came from an app, a file or the supervisor passes through here, so that it
 * cannot drive the terminal. */
#include "base/text.h"
#include "supervisor/cli/cli.h"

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

static void print_lines(FILE *file, const char *prefix, const char *message)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_string(&out, prefix);
    add_lines(&out, message, "  ");
    fwrite(out.bytes, 1, out.length, file);
}

void complain(const char *text, ...)
{
    AUTO_FREE char *message = FORMAT_REST(text);
    fflush(stdout);
    print_lines(stderr, "molt: ", message);
}

void quit(int status, const char *text, ...)
{
    complain("%s", FORMAT_REST(text));
    _exit(finish_output(status));
}

int finish_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the output: %m");
    return EXIT_FAILED;
}

void say(const char *text, ...)
{
    AUTO_FREE char *message = FORMAT_REST(text);
    print_lines(stdout, "", message);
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
    for (size_t at = 0; at < value.length; at++) {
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

json_t *parse_answer(struct slice answer)
{
    return json_loadb(answer.bytes, answer.length, JSON_ALLOW_NUL, NULL);
}

void print_answer(const struct arguments *arguments, struct slice answer,
                  void (*for_people)(const json_t *answer))
{
    if (has_flag(arguments, "json")) {
        print_json(answer);
        return;
    }
    AUTO_JSON json_t *parsed = parse_answer(answer);
    for_people(parsed);
}

const char *text_or_dash(const json_t *object, const char *name)
{
    return string_member(object, name) ? string_member(object, name) : "-";
}

struct label size_member(const json_t *object, const char *name)
{
    return size_label((uint64_t)integer_member(object, name));
}

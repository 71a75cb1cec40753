#include "supervisor/config/text_file.h"

#include "fs/file.h"

enum {
    LARGEST_MB = 16
};

bool fail_at(char **error, const char *file, const char *text, const char *at, const char *message,
             ...)
{
    unsigned line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    AUTO_FREE char *cause = FORMAT_REST(message);
    return FAIL(error, "%s:%u: %s", file, line, cause);
}

static bool check_encoding(const struct buffer *content, const char *name, char **error)
{
    const char *text = content->bytes, *zero = memchr(text, '\0', content->length);
    if (after_prefix(text, "\xff\xfe") || after_prefix(text, "\xfe\xff"))
        return fail_at(error, name, text, text, "the file is UTF-16; save it as UTF-8");
    return !zero || fail_at(error, name, text, zero, "a NUL byte; save the file as UTF-8 text");
}

static void unify_line_ends(struct buffer *content)
{
    const char *from = after_prefix(content->bytes, "\xef\xbb\xbf");
    char *to = content->bytes;
    for (from = from ? from : to; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    }
    content->length = (size_t)(to - content->bytes);
    buffer_add_string(content, content->length && to[-1] == '\n' ? "" : "\n");
}

char *read_text_file(const char *path, const char *name, char **error)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!read_file(AT_FDCWD, path, (size_t)LARGEST_MB << 20, &content)) {
        if (errno == EFBIG)
            set_error(error, "%s is larger than the limit of %d MB", name, LARGEST_MB);
        else
            set_error(error, "cannot read %s: %m", name);
        return NULL;
    }
    if (!check_encoding(&content, name, error))
        return NULL;
    unify_line_ends(&content);
    return buffer_take(&content);
}

/* Files of NAME=value lines. */
#include <ctype.h>

#include "fs/links.h"
#include "supervisor/config/internal.h"
#include "supervisor/config/text_file.h"

static const char blanks[] = " \t";

/* Each reader moves `*at` on, and returns what is wrong or NULL. */

static const char *read_name(const char **at, struct buffer *variable)
{
    const char *name = *at, *rest = after_prefix(name, "export");
    if (rest && isblank((unsigned char)*rest) && rest[strspn(rest, blanks)] != '=')
        name = rest + strspn(rest, blanks);
    size_t length = strspn(name, ALPHANUMERIC "_.-");
    rest = name + length + strspn(name + length, blanks);
    if (!length || *rest != '=')
        return "expected NAME=value";
    buffer_format(variable, "%.*s=", (int)length, name);
    *at = rest + 1;
    return NULL;
}

static const char *read_quoted(const char **at, struct buffer *variable)
{
    static const char escapes[] = "nrt\"\\$`", meanings[] = "\n\r\t\"\\$`";
    const char *next = *at;
    char quote = *next++;
    for (; *next != quote; next++) {
        if (!*next)
            return "this value's quote is never closed";
        const char *escape = quote == '"' && *next == '\\' ? strchr(escapes, next[1]) : NULL;
        buffer_add(variable, escape ? meanings + (escape - escapes) : next, 1);
        next += escape != NULL;
    }
    next += 1 + strspn(next + 1, blanks);
    if (*next != '\n' && *next != '#')
        return "text follows this value's closing quote";
    *at = next;
    return NULL;
}

static const char *read_value(const char **at, struct buffer *variable)
{
    const char *start = *at + strspn(*at, blanks), *end = start;
    *at = start;
    if (*start == '"' || *start == '\'')
        return read_quoted(at, variable);
    while (*end != '\n' && !(*end == '#' && isblank((unsigned char)end[-1])))
        end++;
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    buffer_add(variable, start, (size_t)(end - start));
    return NULL;
}

bool dotenv_read(const char *path, struct strings *variables, char **error)
{
    struct stat status;
    AUTO_CLOSE int fd = open_guarded(path, &status, error);
    if (fd < 0)
        return false;
    /* A pipe might never end. */
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "%s is not a regular file", path);
    AUTO_FREE char *opened = format("/proc/self/fd/%d", fd);
    AUTO_FREE char *text = read_text_file(opened, path, error);
    if (!text)
        return false;
    for (const char *at = text; *(at += strspn(at, " \t\n")); at = strchrnul(at, '\n')) {
        if (*at == '#')
            continue;
        AUTO_BUFFER struct buffer variable = {0};
        const char *wrong = read_name(&at, &variable);
        if (wrong || (wrong = read_value(&at, &variable)))
            return fail_at(error, path, text, at, "%s", wrong);
        strings_push(variables, buffer_take(&variable));
    }
    return true;
}

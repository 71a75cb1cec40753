/* Scripts that name an interpreter in the source, as those of a Python venv do. */
#include "supervisor/snapshots/internal.h"

/* pip starts a script so when its interpreter's path is too long for "#!", or has a space. */
#define TRAMPOLINE "#!/bin/sh\n'''exec' "
#define BLANKS " \t"

enum {
    MOST_HEAD = 4096
};

/* Where the interpreter at `text` lies in the snapshot, or NULL. */
static char *copied_interpreter(const struct source_reader *source, const char *text, size_t length)
{
    AUTO_FREE char *written = copy_bytes(text, length);
    AUTO_FREE char *path = path_collapsed("/", written);
    const char *inside = *written == '/' ? path_in_source(&source->paths, path) : NULL;
    bool copied = inside && *inside && listing_reaches(&source->listing, inside);
    return copied && !strpbrk(inside, "'\\") ? copy_string(inside) : NULL;
}

static size_t rewrite_trampoline(const struct source_reader *source, const char *head,
                                 struct buffer *replacement)
{
    const char *start = head + strlen(TRAMPOLINE);
    bool quoted = *start == '"' || *start == '\'';
    const char *end = strchr(start + quoted, quoted ? *start : ' ');
    AUTO_FREE char *inside =
        end ? copied_interpreter(source, start + quoted, (size_t)(end - start) - quoted) : NULL;
    if (!inside)
        return 0;
    buffer_format(replacement, TRAMPOLINE "\"$MOLT_SNAPSHOT\"'/%s'", inside);
    return (size_t)(end - head) + quoted;
}

static size_t rewrite_line(const struct source_reader *source, char *line,
                           struct buffer *replacement)
{
    size_t length = strlen(line);
    for (char *end = line + length; strchr(BLANKS, end[-1]);)
        *--end = '\0';
    const char *start = line + 2 + strspn(line + 2, BLANKS);
    size_t span = strcspn(start, BLANKS);
    const char *argument = start + span + strspn(start + span, BLANKS);
    AUTO_FREE char *inside = copied_interpreter(source, start, span);
    if (!inside || strpbrk(argument, "'\\"))
        return 0;
    const char *quote = strpbrk(inside, "\"$#") ? "'" : "";
    buffer_format(replacement, "#!/usr/bin/env -S ${MOLT_SNAPSHOT}/%s%s%s", quote, inside, quote);
    if (*argument)
        buffer_format(replacement, " '%s'", argument);
    return length;
}

size_t shebang_rewrite(const struct source_reader *source, const char *bytes, size_t length,
                       struct buffer *replacement)
{
    if (length < 2 || memcmp(bytes, "#!", 2) != 0)
        return 0;
    AUTO_FREE char *head = copy_bytes(bytes, length < MOST_HEAD ? length : MOST_HEAD);
    if (after_prefix(head, TRAMPOLINE))
        return rewrite_trampoline(source, head, replacement);
    char *end = strchr(head, '\n');
    if (!end)
        return 0;
    *end = '\0';
    return rewrite_line(source, head, replacement);
}

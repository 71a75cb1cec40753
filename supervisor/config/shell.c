#include "supervisor/config/shell.h"

#include "base/buffer.h"

static const char plain_letters[] = ALPHANUMERIC "_-+./,:@%";

/* Keywords, and builtins that are no program or differ from the program of that name. */
static const char shell_words[] =
    " ! . : [ [[ alias bg break case cd chdir command continue do done echo elif else esac eval"
    " exec exit export fc fg fi for function getopts hash if in jobs kill local printf pwd read"
    " readonly return select set shift source test then time times trap type ulimit umask unalias"
    " unset until wait while ";

enum command_kind {
    PLAIN,
    NEEDS_SHELL,
    UNCLOSED,
};

static enum command_kind read_quoted(const char **text, struct buffer *word)
{
    const char *at = *text;
    char quote = *at++;
    for (; *at != quote; at++) {
        if (!*at)
            return UNCLOSED;
        if (quote == '"' && (*at == '$' || *at == '`' || after_prefix(at, "\\\n")))
            return NEEDS_SHELL;
        if (quote == '"' && at[0] == '\\' && at[1] && strchr("$`\"\\", at[1]))
            at++;
        buffer_add(word, at, 1);
    }
    *text = at + 1;
    return PLAIN;
}

static enum command_kind read_word(const char **text, struct buffer *word)
{
    if (**text == '#' || **text == '~')
        return NEEDS_SHELL;
    while (**text && **text != ' ' && **text != '\t') {
        const char *at = *text;
        if (*at == '"' || *at == '\'') {
            enum command_kind kind = read_quoted(text, word);
            if (kind != PLAIN)
                return kind;
            continue;
        }
        bool escaped = at[0] == '\\' && at[1] && at[1] != '\n';
        if (!escaped && strchr("|&;<>()$`*?[{}\\\n", *at))
            return NEEDS_SHELL;
        buffer_add(word, at + escaped, 1);
        *text = at + escaped + 1;
    }
    return PLAIN;
}

static bool is_program(const char *word)
{
    AUTO_FREE char *spaced = format(" %s ", word);
    return *word && !strchr(word, '=') && !strstr(shell_words, spaced);
}

static enum command_kind read_words(const char *text, struct strings *words)
{
    while (*(text += strspn(text, " \t"))) {
        AUTO_BUFFER struct buffer word = {0};
        enum command_kind kind = read_word(&text, &word);
        if (kind != PLAIN)
            return kind;
        strings_push(words, buffer_take(&word));
    }
    return words->count && is_program(words->items[0]) ? PLAIN : NEEDS_SHELL;
}

bool shell_arguments(const char *text, struct strings *arguments, char **error)
{
    if (!text[strspn(text, " \t\n")])
        return FAIL(error, "it is empty");
    enum command_kind kind = read_words(text, arguments);
    if (kind == PLAIN)
        return true;
    strings_free(arguments);
    if (kind == UNCLOSED)
        return FAIL(error, "a quote is never closed in: %s", text);
    strings_add(arguments, "/bin/sh");
    strings_add(arguments, "-c");
    strings_add(arguments, text);
    return true;
}

/* `word`, quoted if sh would not take it as it is. */
static char *shell_quote(const char *word)
{
    if (*word && !word[strspn(word, plain_letters)])
        return copy_bytes(word, strlen(word));
    struct buffer quoted = {0};
    buffer_add_string(&quoted, "'");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add_string(&quoted, "'\\'");
        buffer_add(&quoted, word, 1);
    }
    buffer_add_string(&quoted, "'");
    return buffer_take(&quoted);
}

char *shell_anchor(const char *text, const char *directory)
{
    const char *program = text + strspn(text, " \t");
    if (after_prefix(program, "exec "))
        program += strlen("exec ");
    if (*program == '/' || !memchr(program, '/', strspn(program, plain_letters)))
        return copy_bytes(text, strlen(text));
    AUTO_FREE char *quoted = shell_quote(directory);
    return format("%.*s%s/%s", (int)(program - text), text, quoted, program);
}

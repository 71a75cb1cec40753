/* The pieces of Python through which supervisord reads values, quirks included. */
#include <ctype.h>

#include "supervisor/import/internal.h"

enum {
    WIDEST = 1000,
    LONGEST_VALUE = 1 << 20,
};

static const char blanks[] = " \t\n";

struct python_conversion {
    bool left, zeros;
    long width, precision; /* the latter -1 if none */
    char kind;
};

static long read_width(const char **text)
{
    char *end;
    if (!isdigit((unsigned char)**text))
        return 0;
    long width = strtol(*text, &end, 10);
    *text = end;
    return width;
}

static bool read_conversion(const char **text, struct python_conversion *conversion)
{
    const char *at = *text;
    *conversion = (struct python_conversion){.precision = -1};
    for (; *at == '-' || *at == '0'; at++)
        *(*at == '-' ? &conversion->left : &conversion->zeros) = true;
    conversion->width = read_width(&at);
    if (*at == '.') {
        at++;
        conversion->precision = read_width(&at);
    }
    conversion->kind = *at;
    *text = at + 1;
    return *at && strchr("sdiu", *at) && conversion->width <= WIDEST &&
           conversion->precision <= WIDEST;
}

static bool add_converted(struct buffer *out, const struct python_conversion *conversion,
                          const char *value)
{
    int width = (int)(conversion->left ? -conversion->width : conversion->width);
    int precision = (int)conversion->precision;
    if (conversion->kind == 's') {
        buffer_format(out, "%*.*s", width, precision, value);
        return true;
    }
    char *end;
    long number = strtol(value, &end, 10);
    if (conversion->zeros && width > 0 && width > precision)
        buffer_format(out, "%0*ld", width, number);
    else
        buffer_format(out, "%*.*ld", width, precision ? precision : 1, number);
    return *value && !*end;
}

static bool expand_one(const char **text, const struct ini_scope *scope, const char *key,
                       struct buffer *out, char **error)
{
    const char *start = *text, *close = start[1] == '(' ? strchr(start, ')') : NULL;
    struct python_conversion conversion;
    *text = close ? close + 1 : start;
    if (!close || !read_conversion(text, &conversion))
        return FAIL(error,
                    "\"%.20s\" is no expansion such as %%(here)s; a plain %% is written %%%%",
                    start);
    AUTO_FREE char *name = copy_bytes(start + 2, (size_t)(close - start - 2));
    AUTO_FREE char *value = scope_look_up(scope, key, name);
    if (!value && after_prefix(name, "ENV_"))
        return FAIL(error, "%%(%s)s needs the variable %s; set it, and import again", name,
                    after_prefix(name, "ENV_"));
    if (!value)
        return FAIL(error, "there is no expansion named \"%s\" here", name);
    if (out->length > LONGEST_VALUE)
        return FAIL(error, "it expands to more than 1 MB");
    return add_converted(out, &conversion, value) ||
           FAIL(error, "%%(%s)%c needs a number", name, conversion.kind);
}

char *python_format(const char *text, const struct ini_scope *scope, const char *key, char **error)
{
    AUTO_BUFFER struct buffer out = {0};
    while (*text) {
        if (text[0] != '%' || text[1] == '%') {
            buffer_add(&out, text, 1);
            text += text[0] == '%' ? 2 : 1;
        } else if (!expand_one(&text, scope, key, &out, error)) {
            return NULL;
        }
    }
    return buffer_take(&out);
}

static bool unclosed(char **error)
{
    return FAIL(error, "a quote is never closed; mind that \" ;\" and \" #\" start a comment even "
                       "within quotes");
}

static bool read_word(const char **text, struct buffer *word, char **error)
{
    const char *at = *text;
    char quote = 0;
    for (; *at && (quote || !strchr(blanks, *at)); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? 0 : *at);
            continue;
        }
        bool escapes = !quote || (quote == '"' && (at[1] == '"' || at[1] == '\\'));
        if (*at == '\\' && escapes && !*++at)
            return FAIL(error, "it ends in a backslash; to go on, indent the next line");
        buffer_add(word, at, 1);
    }
    *text = at;
    return !quote || unclosed(error);
}

bool split_command(const char *text, struct strings *words, char **error)
{
    while (*(text += strspn(text, blanks))) {
        AUTO_BUFFER struct buffer word = {0};
        if (!read_word(&text, &word, error))
            return false;
        strings_push(words, buffer_take(&word));
    }
    return words->count || FAIL(error, "it is empty");
}

static bool in_word(char letter)
{
    return isalnum((unsigned char)letter) || (letter && strchr("_/.+-():", letter));
}

/* shlex without its POSIX mode: a token is a quoted string, a word or one other character. */
static bool split_tokens(const char *text, struct strings *tokens, bool *lossy, char **error)
{
    while (*(text += strspn(text, blanks))) {
        const char *end = text + 1;
        if (*text == '#') {
            *lossy = true;
            text = strchrnul(text, '\n');
            continue;
        }
        if (*text == '"' || *text == '\'') {
            end = strchr(end, *text);
            if (!end)
                return unclosed(error);
            end++;
        }
        while (in_word(*text) && (in_word(*end) || *end == '"' || *end == '\''))
            end++;
        strings_push(tokens, copy_bytes(text, (size_t)(end - text)));
        text = end;
    }
    return true;
}

static json_t *without_quotes(const char *token)
{
    token += strspn(token, "'\"");
    size_t length = strlen(token);
    while (length && strchr("'\"", token[length - 1]))
        length--;
    return json_stringn_nocheck(token, length);
}

bool split_environment(const char *text, json_t *variables, bool *lossy, char **error)
{
    AUTO_STRINGS struct strings tokens = {0};
    if (!split_tokens(text, &tokens, lossy, error))
        return false;
    for (size_t i = 0; i < tokens.count; i += 4) {
        char *const *pair = tokens.items + i;
        if (i + 3 > tokens.count || !same_string(pair[1], "=") || !in_word(*pair[0]))
            return FAIL(error,
                        "expected NAME=\"value\" after %zu good pairs; a value with other "
                        "signs than / . + - _ ( ) : needs quotes",
                        i / 4);
        json_object_set_new_nocheck(variables, pair[0], without_quotes(pair[2]));
        *lossy |= pair[3] && !same_string(pair[3], ",");
    }
    return true;
}

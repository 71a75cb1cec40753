/* A pass over a config before libconfig sees it. libconfig misreads some mistakes in silence and
 * calls the rest "syntax error"; this names each. */
#include <ctype.h>
#include <math.h>

#include "supervisor/config/internal.h"
#include "supervisor/config/text_file.h"

enum {
    DEEPEST = 32,
    /* libconfig's time grows with the square of a group's size. */
    MOST_MEMBERS = 2000,
    QUOTED = 40,
};

struct syntax_scan {
    const char *file;
    const char *text;
    char *at;
    unsigned depth;
    char **error;
};

#define WRONG(scan, place, ...)                                                                    \
    fail_at((scan)->error, (scan)->file, (scan)->text, place, __VA_ARGS__)

static bool scan_value(struct syntax_scan *scan, bool in_list);

static bool starts_comment(const char *at)
{
    return at[0] == '#' || (at[0] == '/' && (at[1] == '/' || at[1] == '*'));
}

static bool skip_blanks(struct syntax_scan *scan)
{
    for (;;) {
        scan->at += strspn(scan->at, " \t\n\f");
        if (!starts_comment(scan->at))
            return true;
        bool block = after_prefix(scan->at, "/*");
        char *end = block ? strstr(scan->at + 2, "*/") : strchrnul(scan->at, '\n');
        if (!end)
            return WRONG(scan, scan->at, "this /* comment is never closed");
        scan->at = block ? end + 2 : end;
    }
}

static bool unexpected(struct syntax_scan *scan, const char *expected)
{
    const char *at = scan->at;
    if (!*at)
        return WRONG(scan, at - 1, "the file ends where %s should be", expected);
    if (*at == '\'')
        return WRONG(scan, at, "strings take double quotes, not single quotes");
    if (after_prefix(at, "\xe2\x80") && at[2] && strchr("\x98\x99\x9c\x9d\x9e", at[2]))
        return WRONG(scan, at, "strings take plain double quotes, not typographic quotes");
    if (after_prefix(at, "\xc2\xa0"))
        return WRONG(scan, at, "a no-break space; use a plain space");
    if (after_prefix(at, "@include"))
        return WRONG(scan, at, "@include is not supported; write include = [\"conf.d/*.conf\"];");
    size_t length = strcspn(at, "\n");
    return WRONG(scan, at, "expected %s, but found: %.*s", expected,
                 length < QUOTED ? (int)length : QUOTED, at);
}

static bool scan_quoted(struct syntax_scan *scan)
{
    for (scan->at++; *scan->at != '"'; scan->at++) {
        if (*scan->at == '\n')
            return WRONG(scan, scan->at,
                         "a string is not closed on its line: a quote is "
                         "missing or stray");
        if (strncasecmp(scan->at, "\\x00", 4) == 0)
            return WRONG(scan, scan->at, "a string cannot hold a NUL (\\x00)");
        if (scan->at[0] == '\\' && scan->at[1] != '\n')
            scan->at++;
    }
    if (isalnum((unsigned char)*++scan->at))
        return WRONG(scan, scan->at,
                     "text follows a closing quote: a quote is missing or "
                     "stray, or should be written \\\"");
    return true;
}

/* libconfig joins neighbouring strings. That is only ever meant for a long value that goes on in
 * the next line. */
static bool scan_string(struct syntax_scan *scan, bool in_list)
{
    for (;;) {
        if (!scan_quoted(scan))
            return false;
        const char *end = scan->at;
        if (!skip_blanks(scan))
            return false;
        if (*scan->at != '"')
            return true;
        if (in_list)
            return WRONG(scan, end, "a comma is missing between two strings");
        if (!memchr(end, '\n', (size_t)(scan->at - end)))
            return WRONG(scan, end,
                         "two strings in a row: a quote is stray, or this should be "
                         "a list such as [\"a\", \"b\"]");
    }
}

static bool is_real(const char *number)
{
    char *end;
    return strpbrk(number, ".eE") && !number[strspn(number, "0123456789.eE+-")] &&
           isfinite(strtod(number, &end)) && !*end;
}

static bool check_word(struct syntax_scan *scan, const char *word)
{
    if (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0 || is_real(word))
        return true;
    const char *number = word + (*word == '-' || *word == '+');
    bool hexadecimal = strncasecmp(word, "0x", 2) == 0;
    char *suffix;
    errno = 0;
    long long value = strtoll(word, &suffix, hexadecimal ? 16 : 10);
    if (suffix == word || (*suffix && !same_string(suffix, "L") && !same_string(suffix, "LL")))
        return WRONG(scan, scan->at, "%.*s needs double quotes: \"%.*s\"", QUOTED, word, QUOTED,
                     word);
    if (errno == ERANGE)
        return WRONG(scan, scan->at, "the number %.*s is too large", QUOTED, word);
    if (*number == '0' && strspn(number, DIGITS) > 1)
        return WRONG(scan, scan->at,
                     "%s has a leading zero, so it could be octal or decimal; write a mode as a "
                     "string: \"%s\"",
                     word, word);
    if (!*suffix && (value < INT32_MIN || value > INT32_MAX))
        return WRONG(scan, scan->at,
                     "the number %s is too large for 32 bits; write %sL, or a size as a string "
                     "such as \"4GB\"",
                     word, word);
    return true;
}

static bool scan_word(struct syntax_scan *scan)
{
    size_t length = 0;
    while (isgraph((unsigned char)scan->at[length]) && !starts_comment(scan->at + length) &&
           !strchr(";,()[]{}\"'=", scan->at[length]))
        length++;
    if (!length)
        return unexpected(scan, "a value");
    AUTO_FREE char *word = copy_bytes(scan->at, length);
    scan->at += length;
    return check_word(scan, word);
}

static bool scan_member(struct syntax_scan *scan)
{
    const char *name = scan->at;
    if (!isalpha((unsigned char)*name))
        return unexpected(scan, scan->depth ? "a key or }" : "a key");
    scan->at += strspn(name, ALPHANUMERIC "_-");
    int length = (int)(scan->at - name);
    if (*scan->at == '.')
        return WRONG(scan, name, "a key has no dots; write a group: %.*s = { ... };", length, name);
    if (!skip_blanks(scan))
        return false;
    if (*scan->at != '=' && *scan->at != ':')
        return WRONG(scan, name, "expected = after %.*s", length, name);
    scan->at++;
    if (!skip_blanks(scan) || !scan_value(scan, false) || !skip_blanks(scan))
        return false;
    scan->at += *scan->at == ';' || *scan->at == ',';
    return true;
}

/* Up to the brace that matches `opening`, or with NULL to the end of the file. */
static bool scan_members(struct syntax_scan *scan, const char *opening)
{
    for (unsigned count = 0; skip_blanks(scan); count++) {
        if (*scan->at == (opening ? '}' : '\0'))
            return true;
        if (!*scan->at)
            return WRONG(scan, opening, "this { is never closed");
        if (count == MOST_MEMBERS)
            return WRONG(scan, scan->at, "a group holds at most %d keys", MOST_MEMBERS);
        if (!scan_member(scan))
            return false;
    }
    return false;
}

static bool scan_items(struct syntax_scan *scan, char *opening)
{
    char closing = *opening == '[' ? ']' : ')';
    for (bool first = true; skip_blanks(scan); first = false) {
        if (*scan->at == closing) {
            *opening = '(';
            *scan->at = ')';
            return true;
        }
        if (!*scan->at)
            return WRONG(scan, opening, "this %c is never closed", *opening);
        if (!first && *scan->at != ',')
            return unexpected(scan, closing == ']' ? "a comma or ]" : "a comma or )");
        const char *comma = scan->at;
        scan->at += !first;
        if (!skip_blanks(scan))
            return false;
        if (*scan->at == closing)
            return WRONG(scan, comma, "a trailing comma before %c; remove it", closing);
        if (!scan_value(scan, true))
            return false;
    }
    return false;
}

static bool scan_value(struct syntax_scan *scan, bool in_list)
{
    char *opening = scan->at;
    if (*opening == '"')
        return scan_string(scan, in_list);
    if (*opening != '{' && *opening != '(' && *opening != '[')
        return scan_word(scan);
    if (++scan->depth > DEEPEST)
        return WRONG(scan, opening, "groups and lists nest at most %d deep", DEEPEST);
    scan->at++;
    if (!(*opening == '{' ? scan_members(scan, opening) : scan_items(scan, opening)))
        return false;
    scan->at++;
    scan->depth--;
    return true;
}

bool syntax_check(const char *file, char *text, char **error)
{
    struct syntax_scan scan = {.file = file, .text = text, .error = error};
    scan.at = text;
    return scan_members(&scan, NULL);
}

#include "supervisor/source/pattern.h"

#include <fnmatch.h>

bool has_wildcard(const char *pattern)
{
    return strpbrk(pattern, "*?[\\") != NULL;
}

static const char *next_name(const char *path)
{
    path = strchrnul(path, '/');
    return path + strspn(path, "/");
}

/* Compares the first name of each. */
static bool name_matches(const char *pattern, const char *path)
{
    size_t glob_length = strcspn(pattern, "/"), length = strcspn(path, "/");
    char glob[NAME_MAX + 1], name[NAME_MAX + 1];
    if (glob_length > NAME_MAX || length > NAME_MAX)
        return false;
    *(char *)mempcpy(glob, pattern, glob_length) = '\0';
    *(char *)mempcpy(name, path, length) = '\0';
    return fnmatch(glob, name, 0) == 0;
}

/* On a mismatch only the last "**" takes one more name, so time is at worst quadratic. */
static bool matches_from(const char *pattern, const char *path, bool floating, bool may_end)
{
    const char *pattern_again = floating ? pattern : NULL, *path_again = path;
    for (;;) {
        if (!*pattern && (*path || may_end))
            return true;
        if (after_prefix(pattern, "**/") && pattern[3]) {
            pattern_again = pattern = next_name(pattern);
            path_again = path;
        } else if (*pattern && *path && name_matches(pattern, path)) {
            pattern = next_name(pattern);
            path = next_name(path);
        } else if (pattern_again && *path_again) {
            pattern = pattern_again;
            path = path_again = next_name(path_again);
        } else {
            return false;
        }
    }
}

bool pattern_matches(const char *pattern, const char *path, bool directory)
{
    bool floating = !*next_name(pattern);
    if (*pattern == '/' || after_prefix(pattern, "./"))
        pattern = next_name(pattern);
    return *pattern &&
           matches_from(pattern, path, floating, directory || !has_suffix(pattern, "/"));
}

bool patterns_match(const struct strings *patterns, const char *path, bool directory,
                    bool otherwise)
{
    for (size_t i = patterns->count; i--;) {
        bool negated = patterns->items[i][0] == '!';
        if (pattern_matches(patterns->items[i] + negated, path, directory))
            return !negated;
    }
    return otherwise;
}

#include "fs/path.h"

#include "base/buffer.h"
#include "base/strings.h"

char *path_from(const char *directory, const char *path)
{
    AUTO_FREE char *whole = path[0] == '/' ? copy_string(path) : format("%s/%s", directory, path);
    bool absolute = whole[0] == '/';
    struct buffer clean = {0};
    for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
        if (!*part || same_string(part, "."))
            continue;
        buffer_add_string(&clean, absolute || clean.length ? "/" : "");
        buffer_add_string(&clean, part);
    }
    if (!clean.length)
        buffer_add_string(&clean, absolute ? "/" : ".");
    return buffer_take(&clean);
}

char *glob_from(const char *directory, const char *pattern)
{
    AUTO_BUFFER struct buffer escaped = {0};
    buffer_add_string(&escaped, "");
    for (; *directory; directory++)
        buffer_format(&escaped, "%s%c", strchr("*?[\\", *directory) ? "\\" : "", *directory);
    return path_from(escaped.bytes, pattern);
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return copy_bytes(".", 1);
    return copy_bytes(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory)
{
    const char *rest = after_prefix(path, directory);
    if (!rest || !*rest || has_suffix(directory, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

char *path_join(const char *directory, const char *name)
{
    return format("%s%s%s", directory, !*directory || has_suffix(directory, "/") ? "" : "/", name);
}

size_t path_depth(const char *path)
{
    size_t slashes = 0;
    for (; *path; path++)
        slashes += *path == '/';
    return slashes;
}

char *path_collapsed(const char *directory, const char *path)
{
    AUTO_FREE char *whole = path_from(directory, path);
    char *collapsed = allocate(strlen(whole) + 2, 1), *end = collapsed;
    for (char *rest = whole, *name; (name = strsep(&rest, "/"));) {
        if (same_string(name, "..")) {
            while (end > collapsed && *--end != '/')
                continue;
        } else if (*name) {
            *end++ = '/';
            end = stpcpy(end, name);
        }
    }
    if (end == collapsed)
        *end++ = '/';
    *end = '\0';
    return collapsed;
}

const char *path_in_source(const struct source_paths *source, const char *path)
{
    const char *rest = path_below(path, source->resolved);
    return rest ? rest : path_below(path, source->given);
}

char *path_between(const char *from, const char *to)
{
    for (size_t length; from[length = strcspn(from, "/")] && strncmp(from, to, length + 1) == 0;) {
        from += length + 1;
        to += length + 1;
    }
    struct buffer way = {0};
    for (size_t levels = path_depth(from); levels > 0; levels--)
        buffer_add_string(&way, "../");
    buffer_add_string(&way, *to ? to : ".");
    return buffer_take(&way);
}

#include "fs/path.h"

#include <string.h>

#include "base/strings.h"
#include "fs/file.h"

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

const char *path_in_source(const struct spellings *source, const char *path)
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
    for (; *from; from++)
        if (*from == '/')
            buffer_add_string(&way, "../");
    buffer_add_string(&way, *to ? to : ".");
    return buffer_take(&way);
}

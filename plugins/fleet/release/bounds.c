/* What keeps an archive's paths and links inside its tree. */
#include "plugins/fleet/release/archive.h"
#include "plugins/fleet/release/tree.h"

bool path_stays_inside(const char *path, char **error)
{
    AUTO_FREE char *names = copy_string(path);
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        if (*path == '/' || same_string(name, ".."))
            return FAIL(error, "the path %s leads outside the app", path);
        if (!*name || same_string(name, "."))
            return FAIL(error, "the path \"%s\" is not in its plain form", path);
    }
    return path_depth(path) <= MOST_DEPTH || FAIL(error, "the path %s is too deep", path);
}

/* A ".." is taken only at the start, where it climbs real directories. After a name, which may be
 * a link itself, it could lead anywhere. */
static bool climbs_at_most(const char *target, size_t levels)
{
    AUTO_FREE char *names = copy_string(target);
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        if (same_string(name, "..")) {
            if (!levels--)
                return false;
        } else if (*name && !same_string(name, ".")) {
            levels = 0;
        }
    }
    return true;
}

bool link_stays_inside(const char *path, const char *target, const struct strings *allow_links,
                       char **error)
{
    bool absolute = *target == '/';
    if (!climbs_at_most(target, absolute ? 0 : path_depth(path)))
        return FAIL(error, "the link %s leads outside the app, or could: to %s", path, target);
    return !absolute || lies_within(target, allow_links) ||
           FAIL(error, "the link %s leads outside the app: to %s, which is not in `allow_links`",
                path, target);
}

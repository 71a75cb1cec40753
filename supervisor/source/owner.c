#include "supervisor/source/owner.h"

#include "fs/rights.h"
#include "fs/route.h"

static bool others_can_write(const struct stat *status)
{
    if (status->st_mode & S_IWOTH)
        return true;
    return (status->st_mode & S_IWGRP) && status->st_gid != 0 &&
           !group_is_private(status->st_gid, status->st_uid);
}

/* In a sticky directory, such as /tmp, a name that exists is its owner's alone. */
static void note_open_directory(void *context, const struct route *route, const char *name,
                                const struct stat *found, bool last)
{
    (void)name, (void)found, (void)last;
    if (!(route->directory.st_mode & S_ISVTX) && others_can_write(&route->directory))
        replace_string(context, route->path);
}

bool source_owner(const struct settings *settings, uid_t *uid, struct failure *failure)
{
    *uid = 0;
    if (!settings->source)
        return true;
    AUTO_FREE char *open_to_others = NULL;
    AUTO_ROUTE struct route route = {.visit = note_open_directory, .context = &open_to_others};
    bool found = route_enter(&route, settings->source);
    if (found && others_can_write(&route.directory))
        replace_string(&open_to_others, route.path);
    if (found && settings->lone && (found = route_follow(&route, settings->module)) &&
        others_can_write(&route.last)) {
        free(open_to_others);
        open_to_others = route_end(&route);
    }
    if (!found && errno != ENOENT && errno != ENOTDIR && !route.controller_count)
        return FAIL_ERRNO(failure, "cannot reach the source %s", settings->source);
    if (open_to_others)
        return FAIL_BECAUSE(failure, 0,
                            "other users can write to %s: set `user` to say who the app runs as",
                            open_to_others);
    if (route.controller_count > 1)
        return FAIL_BECAUSE(
            failure, 0,
            "users %u and %u both control the source %s: set `user` to say who the app "
            "runs as",
            route.controllers[0], route.controllers[1], settings->source);
    if (route.controller_count)
        *uid = route.controllers[0];
    else if (found && is_ordinary_user(route.last.st_uid))
        *uid = route.last.st_uid;
    return true;
}

#include "fs/links.h"

#include "fs/file.h"
#include "fs/route.h"

static void note_link(void *context, const struct route *route, const char *name,
                      const struct stat *found, bool last)
{
    (void)route, (void)name, (void)last;
    struct link_owners *owners = context;
    if (!found || !S_ISLNK(found->st_mode) || found->st_uid == 0)
        return;
    owners->several |= owners->last && owners->last != found->st_uid;
    owners->last = found->st_uid;
}

int open_noting_links(const char *path, struct link_owners *owners)
{
    if (geteuid() != 0)
        return open(path, O_PATH | O_CLOEXEC);
    AUTO_ROUTE struct route route = {.unguarded = true, .visit = note_link, .context = owners};
    if (!route_follow(&route, path))
        return -1;
    return take_fd(route.leaf ? &route.leaf_fd : &route.fd);
}

int open_guarded(const char *path, struct stat *status, char **error)
{
    struct link_owners owners = {0};
    AUTO_CLOSE int fd = open_noting_links(path, &owners);
    if (fd < 0 || fstat(fd, status) < 0)
        set_error(error, "cannot open %s: %m", path);
    else if (owners.several || (owners.last && owners.last != status->st_uid))
        set_error(error,
                  "%s goes through a link of user %u to something that is not theirs; name that "
                  "directly",
                  path, owners.last);
    else
        return take_fd(&fd);
    return -1;
}

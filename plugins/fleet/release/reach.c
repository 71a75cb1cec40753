/* Reaching a source without letting its owner send root elsewhere. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "plugins/fleet/release/source.h"
#include "plugins/fleet/release/tree.h"

enum {
    MOST_LINKS = 40
};

struct way {
    int at;
    unsigned links;
    uid_t guide; /* the user whose link was followed, or root */
};

static bool follow(struct way *way, const char *path);

static bool step(struct way *way, const char *name)
{
    AUTO_CLOSE int next = openat(way->at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (next < 0 || fstat(next, &status) < 0)
        return false;
    if (!S_ISLNK(status.st_mode)) {
        close_at(&way->at);
        way->at = take_fd(&next);
        return true;
    }
    if (status.st_uid != 0 && geteuid() == 0) {
        errno = EPERM;
        if (way->guide && way->guide != status.st_uid)
            return false;
        way->guide = status.st_uid;
    }
    AUTO_FREE char *target = read_link(next, "");
    errno = ELOOP;
    return target && ++way->links <= MOST_LINKS && follow(way, target);
}

static bool follow(struct way *way, const char *path)
{
    AUTO_FREE char *names = copy_string(path);
    if (*path == '/' && !step(way, "/"))
        return false;
    for (char *rest = names, *name; (name = strsep(&rest, "/"));)
        if (*name && !step(way, name))
            return false;
    return true;
}

int source_open(const char *path, char **error)
{
    struct way way = {.at = AT_FDCWD};
    AUTO_CLOSE int source = follow(&way, path) ? open_subdirectory(way.at, ".") : -1;
    close_at(&way.at);
    if (source < 0)
        set_error(error, "cannot open the source %s: %m", path);
    else if (way.guide && source_owner(source).uid != way.guide)
        set_error(error, "a link of user %u leads from %s to a directory that is not theirs",
                  way.guide, path);
    else
        return take_fd(&source);
    return -1;
}

struct owner source_owner(int source)
{
    struct stat status;
    if (geteuid() != 0 || fstat(source, &status) < 0)
        return (struct owner){(uid_t)-1, (gid_t)-1};
    return (struct owner){status.st_uid, status.st_gid};
}

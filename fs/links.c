#include "fs/links.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    MOST_LINKS = 40
};

struct walk {
    unsigned links;
    uid_t link_owner; /* of links that are not root's; 0 if none */
    bool several_owners;
};

static int open_steps(struct walk *walk, int directory, const char *path);

static int open_step(struct walk *walk, int directory, const char *name)
{
    AUTO_CLOSE int fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    if (!S_ISLNK(status.st_mode))
        return take_fd(&fd);
    if (status.st_uid) {
        walk->several_owners |= walk->link_owner && walk->link_owner != status.st_uid;
        walk->link_owner = status.st_uid;
    }
    if (++walk->links > MOST_LINKS) {
        errno = ELOOP;
        return -1;
    }
    AUTO_FREE char *target = allocate(PATH_MAX + 1, 1);
    return readlinkat(fd, "", target, PATH_MAX) < 0 ? -1 : open_steps(walk, directory, target);
}

static int open_steps(struct walk *walk, int directory, const char *path)
{
    AUTO_FREE char *steps = copy_string(path);
    int fd = openat(directory, *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
    for (char *rest = steps, *name; fd >= 0 && (name = strsep(&rest, "/"));) {
        AUTO_CLOSE int parent = fd;
        fd = open_step(walk, parent, *name ? name : ".");
    }
    return fd;
}

int open_guarded(const char *path, struct stat *status, char **error)
{
    struct walk walk = {0};
    AUTO_CLOSE int fd =
        geteuid() ? open(path, O_PATH | O_CLOEXEC) : open_steps(&walk, AT_FDCWD, path);
    if (fd < 0 || fstat(fd, status) < 0)
        set_error(error, "cannot open %s: %s", path, strerror(errno));
    else if (walk.several_owners || (walk.link_owner && walk.link_owner != status->st_uid))
        set_error(error,
                  "%s goes through a link of user %u to something that is not theirs; name that "
                  "directly",
                  path, walk.link_owner);
    else
        return take_fd(&fd);
    return -1;
}

#include "supervisor/traffic/private_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static char *private_name(const char *path)
{
    return format(".molt-%s", path_name(path));
}

/* Under root, a user's link could have a socket of theirs put in any directory. */
static int step_into(int directory, const char *name, char **error)
{
    AUTO_CLOSE int fd = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && !S_ISLNK(status.st_mode))
        return take_fd(&fd);
    if (fd >= 0 && geteuid() == 0 && status.st_uid != 0) {
        set_error(error, "\"%s\" is a link that root does not own", name);
        return -1;
    }
    int target = openat(directory, name, O_PATH | O_CLOEXEC);
    if (target < 0)
        set_error(error, "directory \"%s\": %s", name, strerror(errno));
    return target;
}

static int open_parent(const char *path, char **error)
{
    AUTO_FREE char *parent = path_directory(path);
    int directory = step_into(AT_FDCWD, "/", error);
    char *rest = NULL;
    for (const char *name = strtok_r(parent, "/", &rest); name && directory >= 0;
         name = strtok_r(NULL, "/", &rest)) {
        AUTO_CLOSE int above = directory;
        directory = step_into(above, name, error);
    }
    return directory;
}

static bool secure(int directory, const char *name, char **error)
{
    struct stat status;
    if (directory < 0 || fstat(directory, &status) != 0)
        return FAIL(error, "cannot make \"%s\" beside it: %s", name, strerror(errno));
    if (status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO))
        return FAIL(error, "\"%s\" beside it is not molt's own", name);
    if (flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(error, "the socket is already in use");
    return true;
}

int private_directory_open(const char *path, char **error)
{
    AUTO_CLOSE int parent = open_parent(path, error);
    if (parent < 0)
        return -1;
    AUTO_FREE char *name = private_name(path);
    AUTO_CLOSE int directory = -1;
    if (mkdirat(parent, name, S_IRWXU) == 0 || errno == EEXIST)
        directory = openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return secure(directory, name, error) ? take_fd(&directory) : -1;
}

void private_directory_remove(int directory, const char *path)
{
    AUTO_FREE char *name = private_name(path);
    AUTO_CLOSE int parent = openat(directory, "..", O_PATH | O_CLOEXEC);
    unlinkat(parent, name, AT_REMOVEDIR);
}

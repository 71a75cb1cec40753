#include "supervisor/traffic/private_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file.h"
#include "fs/links.h"

static char *private_name(const char *path)
{
    return format(".molt-%s", path_name(path));
}

static bool secure(int directory, const char *name, struct failure *failure)
{
    struct stat status;
    if (directory < 0 || fstat(directory, &status) != 0)
        return FAIL_ERRNO(failure, "cannot make \"%s\" beside it", name);
    if (status.st_uid != geteuid() || status.st_mode & (S_IRWXG | S_IRWXO))
        return FAIL_BECAUSE(failure, 0, "\"%s\" beside it is not molt's own", name);
    if (flock(directory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL_BECAUSE(failure, 0, "the socket is already in use");
    return true;
}

int private_directory_open(const char *path, struct failure *failure)
{
    AUTO_FREE char *place = path_directory(path);
    struct stat status;
    AUTO_FREE char *error = NULL;
    errno = 0; /* a link that molt itself refuses has no cause */
    AUTO_CLOSE int parent = open_guarded(place, &status, &error);
    if (parent < 0) {
        failure_set(failure, errno, "%s", error);
        return -1;
    }
    AUTO_FREE char *name = private_name(path);
    AUTO_CLOSE int directory = -1;
    if (mkdirat(parent, name, S_IRWXU) == 0 || errno == EEXIST)
        directory = openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return secure(directory, name, failure) ? take_fd(&directory) : -1;
}

void private_directory_remove(int directory, const char *path)
{
    AUTO_FREE char *name = private_name(path);
    AUTO_CLOSE int parent = openat(directory, "..", O_PATH | O_CLOEXEC);
    unlinkat(parent, name, AT_REMOVEDIR);
}

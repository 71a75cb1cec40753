#include "supervisor/source/writers.h"

#include <sys/vfs.h>

#include "fs/tree.h"

bool is_remote(int fd)
{
    static const uint32_t kinds[] = {
        0x00006969, /* NFS */
        0xff534d42, /* CIFS */
        0xfe534d42, /* SMB2 */
        0x01021997, /* 9p */
        0x65735546, /* FUSE, and so sshfs and virtiofs */
        0x00c36400, /* Ceph */
        0x6b414653, /* AFS */
        0x5346414f, /* OpenAFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x01161970, /* GFS2 */
        0x7461636f, /* OCFS2 */
        0x786f4256, /* VirtualBox shared folders */
    };
    struct statfs system;
    if (fstatfs(fd, &system) < 0)
        return false;
    for (size_t i = 0; i < COUNT(kinds); i++)
        if ((uint32_t)system.f_type == kinds[i])
            return true;
    return false;
}

enum writers writers_of(int fd)
{
    if (fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
        return errno == EAGAIN && !is_remote(fd) ? WRITERS_SOME : WRITERS_UNKNOWN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return WRITERS_NONE;
}

enum writers writers_at(int directory, const char *path)
{
    struct stat status;
    if (fstatat(directory, path, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode))
        return WRITERS_NONE;
    AUTO_CLOSE int fd = openat(directory, path, FILE_FLAGS);
    return fd < 0 ? WRITERS_UNKNOWN : writers_of(fd);
}

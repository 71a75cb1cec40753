#include "ipc/stream.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "fs/file.h"

ssize_t stream_send(int fd, const void *bytes, size_t length, const int *fds, size_t fd_count)
{
    if (!fd_count)
        return send(fd, bytes, length, MSG_NOSIGNAL);
    if (fd_count > ATTACHMENT_LIMIT) {
        errno = ETOOMANYREFS;
        return -1;
    }
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(ATTACHMENT_LIMIT * sizeof(int))] = {0};
    struct iovec content = {(void *)bytes, length};
    struct msghdr header = {.msg_iov = &content,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = CMSG_SPACE(fd_count * sizeof(int))};
    struct cmsghdr *part = CMSG_FIRSTHDR(&header);
    part->cmsg_level = SOL_SOCKET;
    part->cmsg_type = SCM_RIGHTS;
    part->cmsg_len = CMSG_LEN(fd_count * sizeof(int));
    memcpy(CMSG_DATA(part), fds, fd_count * sizeof(int));
    return sendmsg(fd, &header, MSG_NOSIGNAL);
}

bool stream_send_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t sent = stream_send(fd, (const char *)bytes + done, length - done, NULL, 0);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool set_path(struct sockaddr_un *address, const char *path)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length >= sizeof address->sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(address->sun_path, path, length);
    return true;
}

/* A path too long for an address is reached through `*directory`, which must stay open. */
static bool make_address(struct sockaddr_un *address, const char *path, int *directory)
{
    if (set_path(address, path))
        return true;
    AUTO_FREE char *parent = path_directory(path);
    *directory = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*directory < 0)
        return false;
    AUTO_FREE char *shorter = format("/proc/self/fd/%d/%s", *directory, path_name(path));
    return set_path(address, shorter);
}

bool bind_path(int fd, const char *path)
{
    AUTO_CLOSE int directory = -1;
    struct sockaddr_un address;
    return make_address(&address, path, &directory) &&
           bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

bool connect_path(int fd, const char *path)
{
    AUTO_CLOSE int directory = -1;
    struct sockaddr_un address;
    return make_address(&address, path, &directory) &&
           connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

#include "supervisor/process/notify.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "fs/file.h"

enum {
    /* So that a flood cannot hold the loop. */
    MOST_AT_ONCE = 64,
    MESSAGE_SIZE = 4096,
};

/* A path is guarded by its mode. Anyone can send to an abstract name, so senders are checked. */
static bool bind_abstract(int fd, char **address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t length = sizeof name;
    if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, (struct sockaddr *)&name, sizeof name.sun_family) < 0 ||
        getsockname(fd, (struct sockaddr *)&name, &length) < 0)
        return false;
    *address = format("@%s", name.sun_path + 1);
    return true;
}

int notify_open(const char *path, uid_t uid, char **address, struct failure *failure)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    AUTO_FREE char *directory = path_directory(path);
    struct sockaddr_un bound_to = {.sun_family = AF_UNIX};
    if (fd >= 0 && strlen(path) < sizeof bound_to.sun_path) {
        memcpy(bound_to.sun_path, path, strlen(path));
        if (make_directories(directory, 0711) && fchmod(fd, 0600) == 0 &&
            bind(fd, (struct sockaddr *)&bound_to, sizeof bound_to) == 0 &&
            chown(path, uid, (gid_t)-1) == 0) {
            *address = copy_string(path);
            return take_fd(&fd);
        }
        unlink(path);
    }
    if (fd >= 0 && bind_abstract(fd, address))
        return take_fd(&fd);
    failure_set_errno(failure, "cannot open a notify socket");
    return -1;
}

void notify_parse(char *text, struct notify_report *report)
{
    for (const char *line; (line = strsep(&text, "\n"));) {
        report->ready |= same_string(line, "READY=1");
        report->alive |= same_string(line, "WATCHDOG=1");
        report->gave_up |= same_string(line, "WATCHDOG=trigger");
    }
}

/* Also closes descriptors that came along, as the sender of a barrier waits for that. */
static bool is_trusted(struct msghdr *header, uid_t uid)
{
    bool trusted = true;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS) {
            struct ucred sender;
            memcpy(&sender, CMSG_DATA(part), sizeof sender);
            trusted = sender.uid == uid || sender.uid == 0;
            continue;
        }
        for (size_t at = CMSG_LEN(0); at + sizeof(int) <= part->cmsg_len; at += sizeof(int)) {
            int fd;
            memcpy(&fd, (char *)part + at, sizeof fd);
            close(fd);
        }
    }
    return trusted;
}

struct notify_report notify_read(int fd, uid_t uid)
{
    struct notify_report report = {0};
    for (int count = 0; count < MOST_AT_ONCE; count++) {
        char text[MESSAGE_SIZE];
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
        struct msghdr header = {.msg_iov = &(struct iovec){text, sizeof text - 1},
                                .msg_iovlen = 1,
                                .msg_control = control,
                                .msg_controllen = sizeof control};
        ssize_t got = recvmsg(fd, &header, MSG_CMSG_CLOEXEC);
        if (got < 0)
            break;
        text[got] = '\0';
        if (is_trusted(&header, uid))
            notify_parse(text, &report);
    }
    return report;
}

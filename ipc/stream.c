#include "ipc/stream.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "fs/file.h"

enum {
    SMALL_READ = 1000, /* fits most messages, so that a connection keeps little memory */
    LARGE_READ = 256 << 10,
};

ssize_t stream_receive(int fd, struct iovec space, int flags, int *fds, size_t room,
                       size_t *fd_count)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(ATTACHMENT_LIMIT * sizeof(int))];
    struct msghdr header = {.msg_iov = &space,
                            .msg_iovlen = 1,
                            .msg_control = control,
                            .msg_controllen = CMSG_LEN(room * sizeof(int))};
    ssize_t length = recvmsg(fd, &header, flags | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *part = length < 0 ? NULL : CMSG_FIRSTHDR(&header);
    bool attached = part && part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS;
    *fd_count = attached ? (part->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    if (attached)
        memcpy(fds, CMSG_DATA(part), *fd_count * sizeof(int));
    return length;
}

ssize_t reader_fill(struct line_reader *reader, int fd, bool want_fds)
{
    struct buffer *input = &reader->input;
    buffer_consume(input, reader->start);
    reader->searched -= reader->start;
    reader->start = 0;

    bool large = reader->skipping || input->length >= SMALL_READ;
    struct iovec space = {.iov_len = large ? LARGE_READ : SMALL_READ};
    space.iov_base = buffer_reserve(input, space.iov_len);
    int fds[ATTACHMENT_LIMIT];
    size_t count;
    ssize_t length = stream_receive(fd, space, 0, fds, want_fds ? COUNT(fds) : 0, &count);
    for (size_t i = 0; i < count; i++) {
        reader->fds = reallocate(reader->fds, reader->fd_count + 1, sizeof(int));
        reader->fds[reader->fd_count++] = fds[i];
    }
    buffer_grew(input, length > 0 ? (size_t)length : 0);
    return length;
}

static void forget_input(struct line_reader *reader)
{
    buffer_free(&reader->input);
    reader->start = reader->searched = 0;
}

static enum line_status keep_unfinished(struct line_reader *reader)
{
    size_t length = reader->input.length - reader->start;
    bool too_long = !reader->skipping && length > MESSAGE_LIMIT;
    reader->searched = reader->input.length;
    reader->skipping |= too_long;
    if (reader->skipping || !length)
        forget_input(reader);
    return too_long ? LINE_TOO_LONG : LINE_NONE;
}

enum line_status reader_next(struct line_reader *reader, struct slice *line)
{
    const struct buffer *input = &reader->input;
    while (reader->searched < input->length) {
        const char *start = input->bytes + reader->start;
        const char *end =
            memchr(input->bytes + reader->searched, '\n', input->length - reader->searched);
        if (!end)
            break;
        reader->start = reader->searched = (size_t)(end + 1 - input->bytes);
        size_t length = (size_t)(end - start);
        if (reader->skipping) {
            reader->skipping = false;
        } else if (length > MESSAGE_LIMIT) {
            return LINE_TOO_LONG;
        } else if (strspn(start, " \t\r") < length) {
            *line = (struct slice){start, length - (end[-1] == '\r')};
            return LINE_READY;
        }
    }
    return keep_unfinished(reader);
}

void reader_free(struct line_reader *reader)
{
    for (size_t i = 0; i < reader->fd_count; i++)
        close_at(&reader->fds[i]);
    free(reader->fds);
    buffer_free(&reader->input);
    *reader = (struct line_reader){0};
}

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

/* A path too long for an address is reached through its directory. */
static bool use_path(int fd, const char *path, bool binding)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    AUTO_CLOSE int directory = -1;
    AUTO_FREE char *shorter = NULL;
    if (strlen(path) >= sizeof address.sun_path) {
        AUTO_FREE char *parent = path_directory(path);
        if ((directory = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
            return false;
        path = shorter = format("/proc/self/fd/%d/%s", directory, path_name(path));
    }
    if (!memccpy(address.sun_path, path, '\0', sizeof address.sun_path)) {
        errno = ENAMETOOLONG;
        return false;
    }
    return (binding ? bind : connect)(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

bool bind_path(int fd, const char *path)
{
    return use_path(fd, path, true);
}

bool connect_path(int fd, const char *path)
{
    return use_path(fd, path, false);
}

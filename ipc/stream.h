/* Lines and descriptors over a Unix stream socket, blocking or not. Sending never raises SIGPIPE;
 * received descriptors are close-on-exec. On failure the cause is in errno. */
#pragma once

#include <sys/uio.h>

#include "ipc/message.h"

enum {
    ATTACHMENT_LIMIT = 253, /* descriptors in one write: the kernel's limit */
};

/* All zeros is a reader with nothing read. */
struct line_reader {
    struct buffer input;
    size_t start;    /* of the first line not yet given out */
    size_t searched; /* no newline lies between `start` and here */
    bool skipping;   /* the rest of a line that was too long */
    int *fds;        /* received and not yet taken; the reader's to close */
    size_t fd_count;
};

enum line_status {
    LINE_NONE, /* fill the reader */
    LINE_READY,
    LINE_TOO_LONG, /* once for each line past MESSAGE_LIMIT, as soon as it is; it is skipped */
};

/* One read. Returns as read(2) does. Descriptors are closed unless `want_fds`. */
ssize_t reader_fill(struct line_reader *reader, int fd, bool want_fds);
/* The line, without its ending, is valid until the next call on this reader. Blank lines are
 * skipped. A reader that has given out all it had keeps little memory. */
enum line_status reader_next(struct line_reader *reader, struct slice *line);
void reader_free(struct line_reader *reader);

/* One read, as recv(2). Descriptors beyond `room`, which is at most ATTACHMENT_LIMIT, are closed.
 */
ssize_t stream_receive(int fd, struct iovec space, int flags, int *fds, size_t room,
                       size_t *fd_count);
/* One write, with `fds` attached. Returns as write(2) does. */
ssize_t stream_send(int fd, const void *bytes, size_t length, const int *fds, size_t fd_count);
/* For a blocking socket. */
bool stream_send_all(int fd, const void *bytes, size_t length);

/* bind(2) and connect(2) for a Unix socket's path of any length. */
bool bind_path(int fd, const char *path);
bool connect_path(int fd, const char *path);

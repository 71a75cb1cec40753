#include "supervisor/state/append_log.h"

#include <sys/mman.h>

#include "fs/file.h"
#include "supervisor/loop/kept.h"

enum {
    SLACK = 128 << 10
};

struct append_log append_log_of(int fd, const char *content, size_t length)
{
    const char *last = length ? memrchr(content, '\n', length) : NULL;
    size_t whole = last ? (size_t)(last + 1 - content) : 0;
    return (struct append_log){fd, whole, whole < length};
}

static bool write_at(int fd, size_t offset, const char *bytes, size_t length)
{
    return lseek(fd, (off_t)offset, SEEK_SET) >= 0 && write_all(fd, bytes, length);
}

bool append_log_add(struct append_log *log, const char *lines, size_t length)
{
    if (log->torn && ftruncate(log->fd, (off_t)log->length) < 0)
        return false;
    /* A kill cannot cut a write of one byte short, so the first byte of several lines goes last. */
    size_t last = memchr(lines, '\n', length - 1) ? 1 : 0;
    if (write_at(log->fd, log->length + last, lines + last, length - last) &&
        (!last || write_at(log->fd, log->length, lines, last))) {
        *log = (struct append_log){log->fd, log->length + length, false};
        return true;
    }
    int cause = errno;
    log->torn = ftruncate(log->fd, (off_t)log->length) < 0;
    errno = cause;
    return false;
}

bool append_log_is_bloated(const struct append_log *log, size_t live)
{
    return log->length > 2 * live + SLACK;
}

bool append_log_replace(struct append_log *log, const char *label, const struct buffer *lines)
{
    AUTO_CLOSE int fresh = memfd_create(label, MFD_CLOEXEC);
    if (fresh < 0 || !write_all(fresh, lines->bytes, lines->length) ||
        !kept_replace(log->fd, fresh))
        return false;
    *log = (struct append_log){log->fd, lines->length, false};
    return true;
}

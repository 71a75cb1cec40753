#include "fs/file.h"

#include <sys/sendfile.h>

#include "fs/tree.h"

enum {
    READ_STEP = 4096,
    LARGE_TABLE = 4096,
};

bool read_file(int directory, const char *path, size_t limit, struct buffer *content)
{
    AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0)
        return false;
    for (size_t total = 0; total <= limit;) {
        size_t room = total > READ_STEP ? total : READ_STEP;
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_reserve(content, room), room));
        buffer_grew(content, got > 0 ? (size_t)got : 0);
        if (got <= 0)
            return got == 0;
        total += (size_t)got;
    }
    errno = EFBIG;
    return false;
}

bool read_start(int fd, size_t most, struct buffer *content)
{
    for (size_t total = 0; total < most;) {
        size_t step = total > READ_STEP ? total : READ_STEP;
        size_t room = step < most - total ? step : most - total;
        ssize_t got =
            TEMP_FAILURE_RETRY(pread(fd, buffer_reserve(content, room), room, (off_t)total));
        buffer_grew(content, got > 0 ? (size_t)got : 0);
        if (got <= 0)
            return got == 0;
        total += (size_t)got;
    }
    return true;
}

bool write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

bool copy_content(int from, int to, off_t most)
{
    ssize_t sent = 1;
    for (off_t offset = 0; sent > 0 && offset < most;)
        sent = sendfile(to, from, &offset, (size_t)(most - offset));
    return sent >= 0;
}

bool replace_file(const char *path, const void *bytes, size_t length, bool durable)
{
    AUTO_FREE char *draft = format("%s.new", path);
    AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    if (write_all(fd, bytes, length) && (!durable || fdatasync(fd) == 0) &&
        rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

void grow_descriptor_table(int any_fd)
{
    close_at(&(int){fcntl(any_fd, F_DUPFD_CLOEXEC, LARGE_TABLE - 1)});
}

bool make_directories(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0)
        return chmod(path, mode) == 0;
    if (errno != ENOENT)
        return errno == EEXIST;
    AUTO_FREE char *parent = path_directory(path);
    if (same_string(parent, path) || !make_directories(parent, mode))
        return false;
    return mkdir(path, mode) == 0 ? chmod(path, mode) == 0 : errno == EEXIST;
}

bool list_directory(const char *path, struct strings *names)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CHILDREN struct children children = {0};
    if (fd < 0 || !children_read(fd, &children))
        return false;
    for (size_t i = 0; i < children.count; i++)
        strings_add(names, children.items[i]->d_name);
    return true;
}

char *make_temporary_directory(const char *label, char **error)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    AUTO_FREE char *resolved = realpath(parent, NULL);
    AUTO_FREE char *path = resolved ? format("%s/%s-XXXXXX", resolved, label) : NULL;
    if (path && mkdtemp(path))
        return take_pointer(&path);
    set_error(error, "cannot make a directory in %s: %m", parent);
    return NULL;
}

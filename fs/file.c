#include "fs/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (!same_string(entry->d_name, ".") && !same_string(entry->d_name, ".."))
            strings_add(names, entry->d_name);
    closedir(directory);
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
    set_error(error, "cannot make a directory in %s: %s", parent, strerror(errno));
    return NULL;
}

char *path_from(const char *directory, const char *path)
{
    AUTO_FREE char *whole = path[0] == '/' ? copy_string(path) : format("%s/%s", directory, path);
    bool absolute = whole[0] == '/';
    struct buffer clean = {0};
    for (char *rest = whole, *part; (part = strsep(&rest, "/"));) {
        if (!*part || same_string(part, "."))
            continue;
        buffer_add_string(&clean, absolute || clean.length ? "/" : "");
        buffer_add_string(&clean, part);
    }
    if (!clean.length)
        buffer_add_string(&clean, absolute ? "/" : ".");
    return buffer_take(&clean);
}

char *glob_from(const char *directory, const char *pattern)
{
    AUTO_BUFFER struct buffer escaped = {0};
    buffer_add_string(&escaped, "");
    for (; *directory; directory++)
        buffer_format(&escaped, "%s%c", strchr("*?[\\", *directory) ? "\\" : "", *directory);
    return path_from(escaped.bytes, pattern);
}

char *path_directory(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return copy_bytes(".", 1);
    return copy_bytes(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *path, const char *directory)
{
    const char *rest = after_prefix(path, directory);
    if (!rest || !*rest || has_suffix(directory, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

char *path_join(const char *directory, const char *name)
{
    char *path = reallocate(NULL, strlen(directory) + strlen(name) + 2, 1);
    char *end = stpcpy(path, directory);
    if (*directory && end[-1] != '/')
        *end++ = '/';
    stpcpy(end, name);
    return path;
}

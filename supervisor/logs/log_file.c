/* A file of whole lines that rotates. It is opened for its first line, and made again, with its
 * directory, whenever it has gone. */
#include "base/timestamp.h"
#include "fs/file.h"
#include "supervisor/logs/archive.h"
#include "supervisor/logs/rotated.h"
#include "supervisor/logs/writing.h"

void log_file_init(struct log_file *file, const char *directory, const char *name,
                   const struct log_settings *settings)
{
    *file = (struct log_file){
        .path = format("%s/%s.log", directory, name), .settings = *settings, .fd = -1};
}

static int create(const char *path)
{
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int fd = open(path, flags, 0600);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    AUTO_FREE char *directory = path_directory(path);
    return make_directories(directory, 0700) ? open(path, flags, 0600) : -1;
}

/* Returns the file's size, or -1. The path is asked each time, as people remove, move and truncate
 * logs. */
static off_t ensure_open(struct log_file *file)
{
    struct stat status;
    if (file->fd >= 0 && stat(file->path, &status) == 0 && status.st_ino == file->inode)
        return status.st_size;
    if (file->fd >= 0)
        file->newest_rotated = 0; /* the rotated files may have gone with it */
    close_at(&file->fd);
    AUTO_CLOSE int fd = create(file->path);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    /* A supervisor that was killed while it wrote may have left half a line. */
    char last;
    bool torn = status.st_size && pread(fd, &last, 1, status.st_size - 1) == 1 && last != '\n';
    if (torn && !write_all(fd, "\n", 1))
        return -1;
    file->fd = take_fd(&fd);
    file->inode = status.st_ino;
    return status.st_size + torn;
}

static bool rotate(struct log_file *file)
{
    close_at(&file->fd);
    if (!file->newest_rotated) {
        AUTO_ROTATED struct rotated list;
        if (!rotated_list(file->path, &list))
            return false;
        file->newest_rotated = rotated_newest(&list);
    }
    AUTO_FREE char *target = rotated_path(file->path, file->newest_rotated + 1, false);
    if (rename(file->path, target) < 0)
        return errno == ENOENT;
    file->newest_rotated++;
    archive_tidy(file->path, file->settings.keep, file->settings.compress);
    return true;
}

/* How much of `lines` belongs in a file that holds `size` bytes. An empty file takes any line. */
static size_t fitting_length(const struct log_file *file, uint64_t size, const char *lines,
                             size_t length)
{
    uint64_t room = size < file->settings.size ? file->settings.size - size : 0;
    if (length <= room)
        return length;
    size_t fitting = whole_lines_length(lines, (size_t)room);
    return fitting || size ? fitting : line_length(lines, length) + 1;
}

/* Returns how much is in the file: on failure the lines that were written whole, with errno. */
static size_t append(struct log_file *file, off_t size, const char *lines, size_t length)
{
    size_t done = 0;
    for (ssize_t put; done < length; done += (size_t)put)
        if ((put = TEMP_FAILURE_RETRY(write(file->fd, lines + done, length - done))) <= 0)
            break;
    size_t whole = whole_lines_length(lines, done);
    if (whole < done && ftruncate(file->fd, size + (off_t)whole) < 0)
        close_at(&file->fd); /* opening it again ends the line */
    return whole;
}

/* Returns how much was stored, and with less than all leaves the cause in `file`. */
static size_t store(struct log_file *file, const char *lines, size_t length)
{
    size_t done = 0;
    for (bool working = true; working && done < length;) {
        off_t size = ensure_open(file);
        if (size < 0)
            break;
        size_t fitting = fitting_length(file, (uint64_t)size, lines + done, length - done);
        size_t put = append(file, size, lines + done, fitting);
        done += put;
        working = put == fitting && (done == length || rotate(file));
    }
    if (done < length)
        file->cause = errno;
    return done;
}

/* The text form has no timestamp in front, which is what an app's line cannot do without. */
static bool mark_drops(struct log_file *file)
{
    if (!file->unmarked)
        return true;
    const char *reason = strerror(file->cause);
    AUTO_BUFFER struct buffer mark = {0};
    if (file->settings.format == LOG_JSON) {
        open_object(&mark, NULL);
        add_text_member(&mark, "time", timestamp_now().text);
        add_number_member(&mark, "dropped", (int64_t)file->unmarked);
        add_text_member(&mark, "reason", reason);
        close_object(&mark);
        buffer_add_string(&mark, "\n");
    } else {
        add_drop_mark(&mark, file->unmarked, reason);
    }
    if (!store(file, mark.bytes, mark.length))
        return false;
    file->unmarked = 0;
    return true;
}

bool log_file_write(struct log_file *file, const char *lines, size_t length)
{
    size_t done = mark_drops(file) ? store(file, lines, length) : 0;
    uint64_t lost = count_lines(lines + done, length - done);
    file->dropped += lost;
    file->unmarked += lost;
    return !lost;
}

void log_file_close(struct log_file *file)
{
    mark_drops(file);
    close_at(&file->fd);
    free(take_pointer(&file->path));
}

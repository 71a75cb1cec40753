#include "supervisor/loop/kept.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "fs/file.h"

enum standing {
    NOT_KEPT,
    UNCLAIMED,
    KEPT,
};

static void (*tell_keeper)(int fd, bool keep);
static struct buffer standings; /* a byte for each descriptor number */
static struct buffer closing;   /* ints */

static enum standing standing_of(int fd)
{
    return fd >= 0 && (size_t)fd < standings.length ? (enum standing)standings.bytes[fd] : NOT_KEPT;
}

static void set_standing(int fd, enum standing standing)
{
    while (standings.length <= (size_t)fd)
        buffer_add(&standings, &(char){NOT_KEPT}, 1);
    standings.bytes[fd] = (char)standing;
}

/* Listing /proc/self/fd would take far longer than trying each number. */
static long table_size(void)
{
    AUTO_BUFFER struct buffer status = {0};
    const char *line = read_file(AT_FDCWD, "/proc/self/status", SIZE_MAX - 1, &status)
                           ? strstr(status.bytes, "\nFDSize:")
                           : NULL;
    return line ? strtol(strchr(line, ':') + 1, NULL, 10) : 0;
}

void kept_init(int lowest, void (*tell)(int fd, bool keep))
{
    tell_keeper = tell;
    long size = table_size();
    /* This process opens nothing without close-on-exec, so the rest is inherited. */
    for (int fd = lowest; fd < size; fd++)
        if (fcntl(fd, F_GETFD) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
            set_standing(fd, UNCLAIMED);
}

void kept_add(int fd)
{
    if (!tell_keeper || fd < 0)
        return;
    set_standing(fd, KEPT);
    tell_keeper(fd, true);
}

bool kept_replace(int fd, int fresh)
{
    if (dup3(fresh, fd, O_CLOEXEC) < 0)
        return false;
    kept_add(fd);
    return true;
}

void kept_close(int *fd)
{
    if (standing_of(*fd) == NOT_KEPT) {
        close_at(fd);
        return;
    }
    set_standing(*fd, NOT_KEPT);
    buffer_add(&closing, fd, sizeof *fd);
    *fd = -1;
}

bool kept_claim(int fd)
{
    if (!tell_keeper)
        return fcntl(fd, F_GETFD) >= 0;
    if (standing_of(fd) != UNCLAIMED)
        return false;
    set_standing(fd, KEPT);
    return true;
}

void kept_close_unclaimed(void)
{
    for (int fd = 0; (size_t)fd < standings.length; fd++)
        if (standing_of(fd) == UNCLAIMED)
            kept_close(&(int){fd});
}

void kept_end_turn(void)
{
    for (size_t at = 0; at < closing.length; at += sizeof(int)) {
        int fd;
        memcpy(&fd, closing.bytes + at, sizeof fd);
        tell_keeper(fd, false);
        close(fd);
    }
    buffer_free(&closing);
}

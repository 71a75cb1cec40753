#include "supervisor/loop/kept.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buffer.h"

static void (*tell_keeper)(int fd, bool keep);
static struct buffer unclaimed; /* a flag for each descriptor number */
static struct buffer closing;   /* ints */

void kept_init(int lowest, void (*tell)(int fd, bool keep))
{
    tell_keeper = tell;
    DIR *open_files = opendir("/proc/self/fd");
    if (!open_files)
        return;
    for (const struct dirent *entry; (entry = readdir(open_files));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        /* This process opens nothing without close-on-exec, so the rest is inherited. */
        if (fd < lowest || fcntl(fd, F_GETFD) != 0)
            continue;
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        while (unclaimed.length <= (size_t)fd)
            buffer_add(&unclaimed, "", 1);
        unclaimed.bytes[fd] = 1;
    }
    closedir(open_files);
}

void kept_add(int fd)
{
    if (tell_keeper)
        tell_keeper(fd, true);
}

void kept_close(int *fd)
{
    if (!tell_keeper)
        close_at(fd);
    if (*fd >= 0)
        buffer_add(&closing, fd, sizeof *fd);
    *fd = -1;
}

bool kept_claim(int fd)
{
    if (!tell_keeper)
        return fcntl(fd, F_GETFD) >= 0;
    if (fd < 0 || (size_t)fd >= unclaimed.length || !unclaimed.bytes[fd])
        return false;
    unclaimed.bytes[fd] = 0;
    return true;
}

/* A listener that was opened and never saved may be wanted again before the keeper has let go. */
static void free_port(int fd)
{
    int listening = 0;
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &(socklen_t){sizeof listening});
    if (listening)
        shutdown(fd, SHUT_RDWR);
}

void kept_close_unclaimed(void)
{
    for (int fd = 0; (size_t)fd < unclaimed.length; fd++) {
        if (!unclaimed.bytes[fd])
            continue;
        free_port(fd);
        kept_close(&(int){fd});
    }
    buffer_free(&unclaimed);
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

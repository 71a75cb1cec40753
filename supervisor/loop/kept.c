#include "supervisor/loop/kept.h"

#include "fs/file.h"

enum kept_state {
    NOT_KEPT,
    UNCLAIMED,
    KEPT,
};

static void (*tell_keeper)(int fd, bool keep);
static struct buffer states;  /* a byte for each descriptor number */
static struct buffer closing; /* ints */

static enum kept_state state_of(int fd)
{
    return fd >= 0 && (size_t)fd < states.length ? (enum kept_state)states.bytes[fd] : NOT_KEPT;
}

static void set_state(int fd, enum kept_state state)
{
    while (states.length <= (size_t)fd)
        buffer_add(&states, &(char){NOT_KEPT}, 1);
    states.bytes[fd] = (char)state;
}

void kept_init(int lowest, void (*tell)(int fd, bool keep))
{
    tell_keeper = tell;
    AUTO_STRINGS struct strings numbers = {0};
    list_directory("/proc/self/fd", &numbers);
    /* This process opens nothing without close-on-exec, so the rest is inherited. */
    EACH_STRING (number, &numbers) {
        int fd = (int)strtol(number, NULL, 10);
        if (fd >= lowest && fcntl(fd, F_GETFD) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
            set_state(fd, UNCLAIMED);
    }
}

void kept_add(int fd)
{
    if (!tell_keeper || fd < 0)
        return;
    set_state(fd, KEPT);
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
    if (state_of(*fd) == NOT_KEPT) {
        close_at(fd);
        return;
    }
    set_state(*fd, NOT_KEPT);
    buffer_add(&closing, fd, sizeof *fd);
    *fd = -1;
}

bool kept_claim(int fd)
{
    if (!tell_keeper)
        return fcntl(fd, F_GETFD) >= 0;
    if (state_of(fd) != UNCLAIMED)
        return false;
    set_state(fd, KEPT);
    return true;
}

void kept_close_unclaimed(void)
{
    for (int fd = 0; (size_t)fd < states.length; fd++)
        if (state_of(fd) == UNCLAIMED)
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

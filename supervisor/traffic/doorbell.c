#include "supervisor/traffic/doorbell.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

static TAILQ_HEAD(, doorbell) armed = TAILQ_HEAD_INITIALIZER(armed);
static int signals = -1;

static void ring(struct doorbell *bell)
{
    bell->rung = true;
    event_active(bell->alarm, EV_TIMEOUT, 0);
    doorbell_disarm(bell);
}

static void connected(int fd)
{
    EACH (bell, &armed) {
        if (bell->fd != fd)
            continue;
        if (bell->excused)
            bell->excused--;
        else
            ring(bell);
        return;
    }
}

static void read_signals(evutil_socket_t fd, short what, void *context)
{
    (void)what, (void)context;
    for (struct signalfd_siginfo signal; read(fd, &signal, sizeof signal) == sizeof signal;)
        connected(signal.ssi_fd);
}

static bool open_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    static struct event *watch;
    if (signals >= 0)
        watch = loop_watch(signals, EV_READ, read_signals, NULL);
    return watch != NULL;
}

/* Not by F_SETFL, which could undo a change that the app makes to O_NONBLOCK meanwhile. */
static bool set_signalling(int fd, int on)
{
    return ioctl(fd, FIOASYNC, &on) == 0;
}

void doorbell_arm(struct doorbell *bell, int fd, struct event *alarm)
{
    if (bell->alarm && bell->fd == fd)
        return;
    doorbell_disarm(bell);
    bool possible = signals >= 0 || open_signals();
    if (possible)
        read_signals(signals, 0, NULL); /* those from before must not ring this one */
    *bell = (struct doorbell){.alarm = alarm, .fd = fd, .rung = bell->rung};
    TAILQ_INSERT_TAIL(&armed, bell, link);
    if (!possible || fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) != 0 ||
        fcntl(fd, F_SETSIG, SIGRTMIN) != 0 || !set_signalling(fd, 0) || !set_signalling(fd, 1))
        ring(bell);
}

void doorbell_disarm(struct doorbell *bell)
{
    if (!bell->alarm)
        return;
    set_signalling(bell->fd, 0);
    TAILQ_REMOVE(&armed, bell, link);
    bell->alarm = NULL;
}

void doorbell_excuse(struct doorbell *bell, int fd)
{
    if (bell->alarm && bell->fd == fd)
        bell->excused++;
}

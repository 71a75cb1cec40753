/* Polling a listener would miss a client that the app accepts first, so molt asks for a signal. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include "supervisor/traffic/pool.h"

static TAILQ_HEAD(, connect_signal) armed = TAILQ_HEAD_INITIALIZER(armed);
static int signals = -1;

static void fire(struct connect_signal *arrival)
{
    arrival->fired = true;
    event_active(arrival->owner_event, EV_TIMEOUT, 0);
    connect_signal_disarm(arrival);
}

static void connected(int fd)
{
    EACH (arrival, &armed) {
        if (arrival->fd != fd)
            continue;
        if (arrival->to_skip)
            arrival->to_skip--;
        else
            fire(arrival);
        return;
    }
}

ON_EVENT(read_signals, context)
{
    for (struct signalfd_siginfo signal; read(event_fd, &signal, sizeof signal) == sizeof signal;)
        connected(signal.ssi_fd);
}

static bool open_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return signals >= 0 && loop_watch(signals, EV_READ, read_signals, NULL);
}

/* Not by F_SETFL, which could undo a change that the app makes to O_NONBLOCK meanwhile. */
static bool set_signalling(int fd, int on)
{
    return ioctl(fd, FIOASYNC, &on) == 0;
}

void connect_signal_arm(struct connect_signal *arrival, int fd, struct event *owner_event)
{
    if (arrival->owner_event && arrival->fd == fd)
        return;
    connect_signal_disarm(arrival);
    bool possible = signals >= 0 || open_signals();
    if (possible)
        read_signals(signals, 0, NULL); /* those from before must not fire this one */
    *arrival =
        (struct connect_signal){.owner_event = owner_event, .fd = fd, .fired = arrival->fired};
    TAILQ_INSERT_TAIL(&armed, arrival, link);
    if (!possible || fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) != 0 ||
        fcntl(fd, F_SETSIG, SIGRTMIN) != 0 || !set_signalling(fd, 0) || !set_signalling(fd, 1))
        fire(arrival);
}

void connect_signal_disarm(struct connect_signal *arrival)
{
    if (!arrival->owner_event)
        return;
    set_signalling(arrival->fd, 0);
    TAILQ_REMOVE(&armed, arrival, link);
    arrival->owner_event = NULL;
}

void connect_signal_skip(struct connect_signal *arrival, int fd)
{
    if (arrival->owner_event && arrival->fd == fd)
        arrival->to_skip++;
}

/* The supervisor's end of keeper/protocol.h. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "ipc/stream.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/loop/kept.h"
#include "supervisor/process/tree.h"
#include "supervisor/traffic/handover.h"

static struct keeper_message outgoing[KEEPER_BATCH];
static int attached[KEEPER_BATCH];
static size_t outgoing_count, attached_count;
static int exits_heard;
static struct event *watch, *heartbeat;
static millis heartbeat_interval;

void link_flush(void)
{
    /* The kernel bounds descriptors in transit by the limit on open ones; the keeper will read. */
    while (outgoing_count &&
           stream_send(KEEPER_LINK_FD, outgoing, outgoing_count * sizeof outgoing[0], attached,
                       attached_count) < 0 &&
           (errno == ETOOMANYREFS || errno == ENOBUFS || errno == ENOMEM))
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    outgoing_count = attached_count = 0;
}

void link_tell(enum keeper_operation operation, int subject, int value, int fd)
{
    outgoing[outgoing_count++] = (struct keeper_message){(int32_t)operation, subject, value};
    if (fd >= 0)
        attached[attached_count++] = fd;
    if (outgoing_count == KEEPER_BATCH)
        link_flush();
}

static void tell_kept(int fd, bool keep)
{
    link_tell(keep ? KEEPER_KEEP : KEEPER_DROP, fd, 0, keep ? fd : -1);
}

/* The one question that is waited for. The keeper never blocks, so it answers at once. */
static int open_memory(pid_t thread)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        return -1;
    link_tell(KEEPER_OPEN_MEMORY, thread, 0, ends[1]);
    link_flush();
    close_at(&ends[1]);
    struct line_reader reader = {0};
    if (poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, SECOND) > 0)
        reader_fill(&reader, ends[0], true);
    int memory = reader.fd_count ? reader.fds[--reader.fd_count] : -1;
    reader_free(&reader);
    close_at(&ends[0]);
    return memory;
}

void link_init(void)
{
    handover_read_through(open_memory);
    fcntl(KEEPER_LOCK_FD, F_SETFD, FD_CLOEXEC);
    fcntl(KEEPER_LINK_FD, F_SETFD, FD_CLOEXEC);
    kept_init(KEEPER_FIRST_KEPT, tell_kept);
}

void link_acknowledge_exits(void)
{
    if (!exits_heard || !trees_told_every_exit())
        return;
    link_tell(KEEPER_ACKNOWLEDGE, 0, exits_heard, -1);
    exits_heard = 0;
}

static void take_signal(int signal, int count)
{
    AUTO_FREE char *name = format("SIG%s", sigabbrev_np(signal));
    if (signal == SIGHUP)
        apply_config(NULL, name);
    else if (signal == SIGTSTP)
        own_log(SEVERITY_WARNING, NULL,
                "not suspending, as apps would run unsupervised; Ctrl-C stops them");
    else if (signal == SIGINT && count > 1)
        force_shutdown("interrupted again");
    else if (signal == SIGINT || signal == SIGTERM || signal == SIGQUIT)
        begin_shutdown(0, name);
}

ON_EVENT(on_keeper, unused)
{
    struct keeper_message messages[KEEPER_BATCH];
    ssize_t got;
    while ((got = recv(KEEPER_LINK_FD, messages, sizeof messages, MSG_DONTWAIT)) > 0) {
        for (size_t i = 0; i < (size_t)got / sizeof messages[0]; i++) {
            if (messages[i].operation == KEEPER_SIGNALLED)
                take_signal(messages[i].subject, messages[i].value);
            if (messages[i].operation == KEEPER_EXITED) {
                trees_note_exit(messages[i].subject, messages[i].value);
                exits_heard++;
            }
        }
    }
    if (got == 0 || errno != EAGAIN) {
        loop_forget(&watch);
        trees_keeper_lost();
        begin_shutdown(1, "the keeper was killed");
    }
    trees_sweep();
}

ON_EVENT(on_heartbeat, unused)
{
    link_tell(KEEPER_NOTIFY, 0, NOTICE_WATCHDOG, -1);
    loop_set(heartbeat, heartbeat_interval);
}

/* The beat comes from this loop, so that a stuck supervisor misses it. */
static void start_heartbeat(void)
{
    const char *microseconds = getenv("WATCHDOG_USEC"), *pid = getenv("WATCHDOG_PID");
    if (!microseconds || (pid && strtol(pid, NULL, 10) != supervisor.keeper))
        return;
    heartbeat_interval = strtoll(microseconds, NULL, 10) / 1000 / 3;
    if (heartbeat_interval <= 0)
        return;
    heartbeat = loop_timer(on_heartbeat, NULL);
    loop_set(heartbeat, 0);
}

void link_listen(void)
{
    watch = loop_watch(KEEPER_LINK_FD, EV_READ, on_keeper, NULL);
    start_heartbeat();
}

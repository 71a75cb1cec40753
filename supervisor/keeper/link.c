/* The keeper's end of protocol.h. */
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "fs/file.h"
#include "ipc/stream.h"
#include "supervisor/keeper/keeper.h"

struct keeper_packet {
    struct keeper_message messages[KEEPER_BATCH];
    int fds[KEEPER_BATCH];
    size_t fd_count, fds_taken;
};

static int next_fd(struct keeper_packet *packet)
{
    return packet->fds_taken < packet->fd_count ? take_fd(&packet->fds[packet->fds_taken++]) : -1;
}

static void move_aside(int number, int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i] == number)
            fds[i] = fcntl(number, F_DUPFD_CLOEXEC, KEEPER_FIRST_KEPT);
}

/* Kept descriptors are the only ones here without close-on-exec. */
static void keep(struct keeper *keeper, struct keeper_packet *packet, int number)
{
    AUTO_CLOSE int fd = next_fd(packet);
    if (fd < 0 || number < KEEPER_FIRST_KEPT)
        return;
    if (fd == number) {
        fcntl(take_fd(&fd), F_SETFD, 0);
        return;
    }
    move_aside(number, keeper->fds, OWN_FDS);
    move_aside(number, packet->fds, packet->fd_count);
    dup2(fd, number);
}

static void acknowledge(struct keeper *keeper, size_t count)
{
    size_t bytes = count * sizeof(struct keeper_message);
    if (bytes > keeper->exits_sent)
        return;
    buffer_consume(&keeper->exits, bytes);
    keeper->exits_sent -= bytes;
}

/* Under Yama, only an ancestor may open it; and root without CAP_SYS_PTRACE, only as its user. */
static void open_memory(struct keeper_packet *packet, pid_t thread)
{
    AUTO_CLOSE int reply = next_fd(packet);
    AUTO_FREE char *path = format("/proc/%d/mem", thread);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    struct stat owner;
    if (memory < 0 && geteuid() == 0 && stat(path, &owner) == 0) {
        int dumpable = prctl(PR_GET_DUMPABLE);
        setfsgid(owner.st_gid);
        setfsuid(owner.st_uid);
        memory = open(path, O_RDONLY | O_CLOEXEC);
        setfsuid(geteuid());
        setfsgid(getegid());
        prctl(PR_SET_DUMPABLE, dumpable);
    }
    stream_send(reply, "", 1, &memory, memory >= 0);
}

/* A service manager listens only to the process that it started, which is this one. */
static void notify_service_manager(enum keeper_notice notice)
{
    static const char *const texts[] = {
        [NOTICE_READY] = "READY=1",
        [NOTICE_RELOADING] = "RELOADING=1",
        [NOTICE_STOPPING] = "STOPPING=1",
        [NOTICE_WATCHDOG] = "WATCHDOG=1",
    };
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *name = getenv("NOTIFY_SOCKET");
    if (!name || strlen(name) > sizeof address.sun_path || (size_t)notice >= COUNT(texts))
        return;
    memcpy(address.sun_path, name, strlen(name));
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    sendto(fd, texts[notice], strlen(texts[notice]), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name)));
}

static void obey(struct keeper *keeper, struct keeper_packet *packet,
                 const struct keeper_message *message)
{
    switch (message->operation) {
    case KEEPER_KEEP:
        keep(keeper, packet, message->subject);
        break;
    case KEEPER_DROP:
        if (message->subject >= KEEPER_FIRST_KEPT && fcntl(message->subject, F_GETFD) == 0)
            close(message->subject);
        break;
    case KEEPER_ACKNOWLEDGE:
        acknowledge(keeper, (size_t)message->value);
        break;
    case KEEPER_READY:
        keeper->ready = true;
        if (keeper->fds[OWN_SUCCESSOR] >= 0) {
            close_at(&keeper->fds[OWN_PROGRAM]);
            keeper->fds[OWN_PROGRAM] = take_fd(&keeper->fds[OWN_SUCCESSOR]);
        }
        break;
    case KEEPER_UPGRADE:
        close_at(&keeper->fds[OWN_SUCCESSOR]);
        keeper->fds[OWN_SUCCESSOR] = next_fd(packet);
        break;
    case KEEPER_FINISH:
        keeper->finishing = true;
        keeper->exit_status = message->value;
        break;
    case KEEPER_NOTIFY:
        notify_service_manager((enum keeper_notice)message->value);
        break;
    case KEEPER_OPEN_MEMORY:
        open_memory(packet, message->subject);
        break;
    default:
        break;
    }
}

bool hear_supervisor(struct keeper *keeper)
{
    struct keeper_packet packet = {0};
    struct iovec space = {packet.messages, sizeof packet.messages};
    ssize_t got = stream_receive(keeper->fds[OWN_LINK], space, MSG_DONTWAIT, packet.fds,
                                 COUNT(packet.fds), &packet.fd_count);
    /* A supervisor that dies with messages unread resets the link, ahead of what it had sent. */
    if (got < 0 && errno == ECONNRESET)
        return true;
    if (got == 0)
        close_at(&keeper->fds[OWN_LINK]);
    if (got <= 0)
        return false;
    for (size_t i = 0; i < (size_t)got / sizeof packet.messages[0]; i++)
        obey(keeper, &packet, &packet.messages[i]);
    while (packet.fds_taken < packet.fd_count)
        close_at(&packet.fds[packet.fds_taken++]);
    return true;
}

void queue_message(struct buffer *queue, enum keeper_operation operation, int subject, int value)
{
    struct keeper_message message = {(int32_t)operation, subject, value};
    buffer_add(queue, &message, sizeof message);
}

/* How far into the queue it got. */
static size_t send_from(int link, const struct buffer *queue, size_t start)
{
    while (start < queue->length) {
        size_t most = KEEPER_BATCH * sizeof(struct keeper_message), left = queue->length - start;
        ssize_t put = send(link, queue->bytes + start, left < most ? left : most,
                           MSG_DONTWAIT | MSG_NOSIGNAL);
        if (put < 0)
            break;
        start += (size_t)put;
    }
    return start;
}

bool tell_supervisor(struct keeper *keeper)
{
    int link = keeper->fds[OWN_LINK];
    buffer_consume(&keeper->signals, send_from(link, &keeper->signals, 0));
    keeper->exits_sent = send_from(link, &keeper->exits, keeper->exits_sent);
    return keeper->signals.length || keeper->exits_sent < keeper->exits.length;
}

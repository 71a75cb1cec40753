#include "supervisor/traffic/trap.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "supervisor/traffic/handover.h"

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__arm__)
#define ARCHITECTURE AUDIT_ARCH_ARM
#elif defined(__riscv) && __riscv_xlen == 64
#define ARCHITECTURE AUDIT_ARCH_RISCV64
#elif defined(__powerpc64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define ARCHITECTURE AUDIT_ARCH_PPC64LE
#else
#error "name this architecture's AUDIT_ARCH here"
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))

/* An address too short for IP is netlink's, which getaddrinfo binds at every call. listen() is
 * stopped so that it cannot shorten the queue in which clients wait out a restart. */
const struct sock_fprog *handover_filter(void)
{
    static struct sock_filter instructions[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 0, 6),
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_listen, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_bind, 0, 3),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, sizeof(struct sockaddr_in), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    static const struct sock_fprog filter = {COUNT(instructions), instructions};
    return &filter;
}

enum trap_kind trap_inspect(struct trap *trap, int listener, const struct seccomp_notif *call)
{
    *trap = (struct trap){.listener = listener,
                          .id = call->id,
                          .is_bind = call->data.nr == SYS_bind,
                          .number = (int)call->data.args[0]};
    const struct caller *caller = &trap->caller;
    bool seen = caller_inspect(&trap->caller, call);
    /* While the call waits, its pid cannot have passed to another process. */
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &trap->id) != 0)
        return TRAP_OTHER;
    if (!seen)
        return TRAP_FORBIDDEN;
    if (!caller->family || (trap->is_bind && caller->address.any.sa_family != caller->family))
        return TRAP_OTHER;
    trap->address = inet_unmapped(caller->address);
    return TRAP_TCP;
}

bool trap_wants_both_families(const struct trap *trap)
{
    return trap->caller.family == AF_INET6 &&
           socket_option(trap->caller.socket, IPPROTO_IPV6, IPV6_V6ONLY) != 1;
}

void trap_close(struct trap *trap)
{
    close_at(&trap->caller.socket);
}

void trap_continue(const struct trap *trap)
{
    struct seccomp_notif_resp answer = {.id = trap->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void trap_answer(const struct trap *trap, int error)
{
    struct seccomp_notif_resp answer = {.id = trap->id, .error = -error};
    ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

/* What servers set before they bind, for accepted connections to inherit. */
static void copy_options(int from, int to)
{
    static const struct {
        int level, name;
        int scale; /* the kernel reports twice the buffer that was asked for */
    } options[] = {
        {SOL_SOCKET, SO_KEEPALIVE, 1},       {SOL_SOCKET, SO_RCVBUF, 2},
        {SOL_SOCKET, SO_SNDBUF, 2},          {IPPROTO_TCP, TCP_NODELAY, 1},
        {IPPROTO_TCP, TCP_DEFER_ACCEPT, 1},  {IPPROTO_TCP, TCP_FASTOPEN, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 1},      {IPPROTO_TCP, TCP_KEEPINTVL, 1},
        {IPPROTO_TCP, TCP_KEEPCNT, 1},       {IPPROTO_TCP, TCP_USER_TIMEOUT, 1},
        {IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1}, {IPPROTO_IP, IP_TOS, 1},
    };
    for (size_t i = 0; i < COUNT(options); i++) {
        int value = socket_option(from, options[i].level, options[i].name);
        if (value >= 0 && value != socket_option(to, options[i].level, options[i].name))
            set_socket_option(to, options[i].level, options[i].name, value / options[i].scale);
    }
}

bool trap_substitute(const struct trap *trap, int fd)
{
    copy_options(trap->caller.socket, fd);
    /* Never the other way: another instance may have set it since its own bind, and rely on it. */
    if (trap->caller.flags & O_NONBLOCK)
        ioctl(fd, FIONBIO, &(int){1});
    struct seccomp_notif_addfd exchange = {.id = trap->id,
                                           .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                           .srcfd = (uint32_t)fd,
                                           .newfd = (uint32_t)trap->number,
                                           .newfd_flags = (uint32_t)trap->caller.flags & O_CLOEXEC};
    return ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &exchange) >= 0;
}

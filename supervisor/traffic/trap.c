#include "supervisor/traffic/trap.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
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

enum {
    PROC_FILE_LIMIT = 1 << 20
};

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

/* The number after `label` in a file of /proc, or -1. */
static long proc_field(const struct buffer *file, const char *label, int base)
{
    const char *at = file->bytes ? strstr(file->bytes, label) : NULL;
    return at ? strtol(at + strlen(label), NULL, base) : -1;
}

static bool copy_arguments(struct trap *trap, pid_t process, const struct seccomp_data *call)
{
    AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, process, 0);
    if (pidfd < 0 || (trap->socket = (int)syscall(SYS_pidfd_getfd, pidfd, trap->number, 0)) < 0)
        return false;
    if (!trap->is_bind)
        return true;
    union inet_address *inet = &trap->endpoint.inet;
    size_t length = (uint32_t)call->args[2] < sizeof *inet ? (uint32_t)call->args[2] : sizeof *inet;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process
    struct iovec here = {inet, length}, there = {(void *)(uintptr_t)call->args[1], length};
    return process_vm_readv(trap->thread, &here, 1, &there, 1, 0) >= 0;
}

/* Root without CAP_SYS_PTRACE, as in most containers, may still look into a process whose real ids
 * it shares. The bare system calls change only this thread's. */
static bool copy_arguments_as_caller(struct trap *trap, const struct buffer *status,
                                     const struct seccomp_data *call)
{
    uid_t user = getuid();
    gid_t group = getgid();
    bool copied = syscall(SYS_setresgid, proc_field(status, "\nGid:", 10), -1, -1) == 0 &&
                  syscall(SYS_setresuid, proc_field(status, "\nUid:", 10), -1, -1) == 0 &&
                  copy_arguments(trap, (pid_t)proc_field(status, "\nTgid:", 10), call);
    int cause = errno;
    if (syscall(SYS_setresuid, user, -1, -1) != 0 || syscall(SYS_setresgid, group, -1, -1) != 0)
        abort();
    errno = cause;
    return copied;
}

static bool look_into_caller(struct trap *trap, const struct seccomp_data *call)
{
    AUTO_FREE char *path = format("/proc/%d/status", trap->thread);
    AUTO_BUFFER struct buffer status = {0};
    if (!read_file(AT_FDCWD, path, PROC_FILE_LIMIT, &status))
        return false;
    if (copy_arguments(trap, (pid_t)proc_field(&status, "\nTgid:", 10), call))
        return true;
    close_at(&trap->socket);
    return errno == EPERM && geteuid() == 0 && copy_arguments_as_caller(trap, &status, call);
}

enum trap_kind trap_inspect(struct trap *trap, int listener, const struct seccomp_notif *call)
{
    *trap = (struct trap){.listener = listener,
                          .id = call->id,
                          .is_bind = call->data.nr == SYS_bind,
                          .thread = (pid_t)call->pid,
                          .number = (int)call->data.args[0],
                          .socket = -1};
    bool seen = look_into_caller(trap, &call->data);
    int cause = errno;
    /* While the call waits, its pid cannot have passed to another process. */
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &trap->id) != 0)
        return TRAP_OTHER;
    errno = cause;
    if (!seen)
        return cause == EBADF || cause == EFAULT ? TRAP_OTHER : TRAP_FORBIDDEN;

    int protocol = socket_option(trap->socket, SOL_SOCKET, SO_PROTOCOL);
    trap->family = socket_option(trap->socket, SOL_SOCKET, SO_DOMAIN);
    if ((protocol != IPPROTO_TCP && protocol != IPPROTO_MPTCP) ||
        (trap->family != AF_INET && trap->family != AF_INET6) ||
        socket_option(trap->socket, SOL_SOCKET, SO_TYPE) != SOCK_STREAM ||
        (trap->is_bind && trap->endpoint.inet.any.sa_family != trap->family))
        return TRAP_OTHER;
    union inet_address *inet = &trap->endpoint.inet;
    *inet = inet_unmapped(*inet);
    trap->endpoint.dual = inet->any.sa_family == AF_INET6 && inet_is_wildcard(inet) &&
                          socket_option(trap->socket, IPPROTO_IPV6, IPV6_V6ONLY) == 0;
    return TRAP_TCP;
}

void trap_close(struct trap *trap)
{
    close_at(&trap->socket);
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

/* Where /proc will not say, the descriptor is left open over exec, which breaks no program. */
static bool closes_on_exec(const struct trap *trap)
{
    AUTO_FREE char *path = format("/proc/%d/fdinfo/%d", trap->thread, trap->number);
    AUTO_BUFFER struct buffer info = {0};
    return read_file(AT_FDCWD, path, PROC_FILE_LIMIT, &info) &&
           proc_field(&info, "\nflags:", 8) & O_CLOEXEC;
}

bool trap_substitute(const struct trap *trap, int fd)
{
    copy_options(trap->socket, fd);
    /* Never the other way: another instance may have set it since its own bind, and rely on it. */
    if (fcntl(trap->socket, F_GETFL) & O_NONBLOCK)
        ioctl(fd, FIONBIO, &(int){1});
    struct seccomp_notif_addfd exchange = {.id = trap->id,
                                           .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                           .srcfd = (uint32_t)fd,
                                           .newfd = (uint32_t)trap->number,
                                           .newfd_flags = closes_on_exec(trap) ? O_CLOEXEC : 0};
    return ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &exchange) >= 0;
}

#include "supervisor/traffic/intercept.h"

#include <linux/audit.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "fs/file.h"
#include "fs/procfs.h"
#include "supervisor/traffic/handover.h"

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__riscv)
#define ARCHITECTURE AUDIT_ARCH_RISCV64
#elif defined(__powerpc64__)
#define ARCHITECTURE AUDIT_ARCH_PPC64LE
#else
#error "molt builds only for x86_64, aarch64, riscv64 or ppc64le"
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

static int (*open_through_ancestor)(pid_t thread);

void handover_read_through(int (*open_memory)(pid_t thread))
{
    open_through_ancestor = open_memory;
}

static int tcp_family(const char *protocol)
{
    if (same_string(protocol, "TCP") || same_string(protocol, "MPTCP"))
        return AF_INET;
    return same_string(protocol, "TCPv6") || same_string(protocol, "MPTCPv6") ? AF_INET6 : 0;
}

static bool read_descriptor(struct stopped_call *call, pid_t thread)
{
    AUTO_FREE char *link = format("/proc/%d/fd/%d", thread, call->number);
    char protocol[32] = "";
    if (getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1) < 0)
        return errno != EACCES && errno != EPERM;
    if (!(call->family = tcp_family(protocol)))
        return true;
    struct stat status;
    if (stat(link, &status) != 0)
        return false;
    call->inode = status.st_ino;
    AUTO_FREE char *info = format("fdinfo/%d", call->number);
    call->flags = (int)proc_number(thread, info, "\nflags:", 8);
    return call->flags != 0; /* a socket has O_RDWR at least */
}

static bool read_address(struct stopped_call *call, pid_t thread)
{
    const struct seccomp_data *data = &call->notification->data;
    size_t length = (uint32_t)data->args[2];
    struct iovec here = {&call->address,
                         length < sizeof call->address ? length : sizeof call->address};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process
    struct iovec there = {(void *)(uintptr_t)data->args[1], here.iov_len};
    /* A bad pointer leaves no address, and is the kernel's to complain of. */
    if (process_vm_readv(thread, &here, 1, &there, 1, 0) >= 0 || errno == EFAULT)
        return true;
    AUTO_CLOSE int memory = open_through_ancestor ? open_through_ancestor(thread) : -1;
    errno = EPERM;
    return memory >= 0 &&
           (pread(memory, here.iov_base, here.iov_len, (off_t)data->args[1]) >= 0 || errno == EIO);
}

static bool inspect(struct stopped_call *call)
{
    pid_t thread = (pid_t)call->notification->pid;
    if (!read_descriptor(call, thread))
        return false;
    if (!call->family || !call->is_bind)
        return true;
    if (!read_address(call, thread))
        return false;
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, call->process, 0);
    call->socket = (int)syscall(SYS_pidfd_getfd, process, call->number, 0);
    return true;
}

struct inspecting_thread {
    struct stopped_call *call;
    int error;
};

/* The bare system calls change only this thread's ids. */
static void *inspect_on_thread(void *context)
{
    struct inspecting_thread *job = context;
    pid_t thread = (pid_t)job->call->notification->pid;
    uint64_t user = proc_number(thread, "status", "\nUid:", 10);
    uint64_t group = proc_number(thread, "status", "\nGid:", 10);
    bool seen = syscall(SYS_setresgid, group, group, -1) == 0 &&
                syscall(SYS_setresuid, user, user, -1) == 0 && inspect(job->call);
    job->error = seen ? 0 : errno;
    return NULL;
}

/* Root without CAP_SYS_PTRACE, as in most containers, may look into a process only as its user. */
static bool inspect_as_its_user(struct stopped_call *call)
{
    struct inspecting_thread job = {.call = call};
    int dumpable = prctl(PR_GET_DUMPABLE); /* which a change of ids resets for the whole process */
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, inspect_on_thread, &job)))
        return false;
    pthread_join(thread, NULL);
    prctl(PR_SET_DUMPABLE, dumpable);
    errno = job.error;
    return errno == 0;
}

enum call_kind stopped_call_inspect(struct stopped_call *call, int listener,
                                    const struct seccomp_notif *notification)
{
    *call = (struct stopped_call){
        .listener = listener,
        .notification = notification,
        .is_bind = notification->data.nr == SYS_bind,
        .process = (pid_t)proc_number((pid_t)notification->pid, "status", "\nTgid:", 10),
        .number = (int)notification->data.args[0],
        .socket = -1};
    bool seen = call->process && (inspect(call) || (geteuid() == 0 && inspect_as_its_user(call)));
    /* While the call waits, its pid cannot have passed to another process. */
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->notification->id) != 0)
        return CALL_OTHER;
    if (!seen)
        return CALL_FORBIDDEN;
    if (!call->family || (call->is_bind && call->address.any.sa_family != call->family))
        return CALL_OTHER;
    call->address = inet_unmapped(call->address);
    return CALL_TCP;
}

void stopped_call_continue(const struct stopped_call *call)
{
    struct seccomp_notif_resp answer = {.id = call->notification->id,
                                        .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(call->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

void stopped_call_answer(const struct stopped_call *call, int error)
{
    struct seccomp_notif_resp answer = {.id = call->notification->id, .error = -error};
    ioctl(call->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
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

bool stopped_call_substitute(const struct stopped_call *call, int fd)
{
    copy_options(call->socket, fd);
    /* Never the other way: another instance may have set it since its own bind, and rely on it. */
    if (call->flags & O_NONBLOCK)
        ioctl(fd, FIONBIO, &(int){1});
    struct seccomp_notif_addfd exchange = {.id = call->notification->id,
                                           .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                           .srcfd = (uint32_t)fd,
                                           .newfd = (uint32_t)call->number,
                                           .newfd_flags = (uint32_t)call->flags & O_CLOEXEC};
    return ioctl(call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &exchange) >= 0;
}

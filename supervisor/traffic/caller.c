#include "supervisor/traffic/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/strings.h"
#include "fs/file.h"
#include "supervisor/traffic/handover.h"

enum {
    PROC_FILE_LIMIT = 1 << 20
};

struct inspection {
    struct caller *caller;
    const struct seccomp_notif *call;
    struct buffer status;
    int error;
};

static int (*open_through_ancestor)(pid_t thread);

void handover_read_through(int (*open_memory)(pid_t thread))
{
    open_through_ancestor = open_memory;
}

/* The number after `label` in a file of /proc, or -1. */
static long proc_field(const struct buffer *file, const char *label, int base)
{
    const char *at = file->bytes ? strstr(file->bytes, label) : NULL;
    return at ? strtol(at + strlen(label), NULL, base) : -1;
}

static int tcp_family(const char *protocol)
{
    if (same_string(protocol, "TCP") || same_string(protocol, "MPTCP"))
        return AF_INET;
    return same_string(protocol, "TCPv6") || same_string(protocol, "MPTCPv6") ? AF_INET6 : 0;
}

static bool read_descriptor(struct caller *caller, unsigned thread, int number)
{
    AUTO_FREE char *link = format("/proc/%u/fd/%d", thread, number);
    char protocol[32] = "";
    if (getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1) < 0)
        return errno != EACCES && errno != EPERM;
    if (!(caller->family = tcp_family(protocol)))
        return true;

    AUTO_FREE char *path = format("/proc/%u/fdinfo/%d", thread, number);
    AUTO_BUFFER struct buffer info = {0};
    struct stat status;
    if (stat(link, &status) != 0 || !read_file(AT_FDCWD, path, PROC_FILE_LIMIT, &info))
        return false;
    caller->inode = status.st_ino;
    caller->flags = (int)proc_field(&info, "\nflags:", 8);
    return true;
}

static bool read_address(struct caller *caller, const struct seccomp_notif *call)
{
    size_t length = (uint32_t)call->data.args[2];
    struct iovec here = {&caller->address,
                         length < sizeof caller->address ? length : sizeof caller->address};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process
    struct iovec there = {(void *)(uintptr_t)call->data.args[1], here.iov_len};
    /* A bad pointer leaves no address, and is the kernel's to complain of. */
    if (process_vm_readv((pid_t)call->pid, &here, 1, &there, 1, 0) >= 0 || errno == EFAULT)
        return true;
    AUTO_CLOSE int memory = open_through_ancestor ? open_through_ancestor((pid_t)call->pid) : -1;
    errno = EPERM;
    return memory >= 0 &&
           (pread(memory, here.iov_base, here.iov_len, (off_t)call->data.args[1]) >= 0 ||
            errno == EIO);
}

static bool inspect(struct inspection *inspection)
{
    struct caller *caller = inspection->caller;
    const struct seccomp_notif *call = inspection->call;
    int number = (int)call->data.args[0];
    if (!read_descriptor(caller, call->pid, number))
        return false;
    if (!caller->family || call->data.nr != SYS_bind)
        return true;
    if (!read_address(caller, call))
        return false;
    AUTO_CLOSE int process =
        (int)syscall(SYS_pidfd_open, proc_field(&inspection->status, "\nTgid:", 10), 0);
    caller->socket = (int)syscall(SYS_pidfd_getfd, process, number, 0);
    return true;
}

/* The bare system calls change only this thread's ids. */
static void *inspect_as_caller(void *context)
{
    struct inspection *inspection = context;
    long user = proc_field(&inspection->status, "\nUid:", 10);
    long group = proc_field(&inspection->status, "\nGid:", 10);
    bool seen = syscall(SYS_setresgid, group, group, -1) == 0 &&
                syscall(SYS_setresuid, user, user, -1) == 0 && inspect(inspection);
    inspection->error = seen ? 0 : errno;
    return NULL;
}

/* Root without CAP_SYS_PTRACE, as in most containers, may look into a process only as its user. */
static bool inspect_in_disguise(struct inspection *inspection)
{
    int dumpable = prctl(PR_GET_DUMPABLE); /* which a change of ids resets for the whole process */
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, inspect_as_caller, inspection)))
        return false;
    pthread_join(thread, NULL);
    prctl(PR_SET_DUMPABLE, dumpable);
    errno = inspection->error;
    return errno == 0;
}

bool caller_inspect(struct caller *caller, const struct seccomp_notif *call)
{
    *caller = (struct caller){.socket = -1};
    struct inspection inspection = {.caller = caller, .call = call};
    AUTO_FREE char *path = format("/proc/%u/status", call->pid);
    bool seen = read_file(AT_FDCWD, path, PROC_FILE_LIMIT, &inspection.status) &&
                (inspect(&inspection) || (geteuid() == 0 && inspect_in_disguise(&inspection)));
    buffer_free(&inspection.status);
    return seen;
}

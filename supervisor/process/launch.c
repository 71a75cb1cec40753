#include "supervisor/process/launch.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "fs/file.h"

/* The child runs on a stack that a sanitizer does not know. */
#define IN_CHILD __attribute__((no_sanitize("address")))

enum launch_step {
    STEP_FILTER,
    STEP_DESCRIPTORS,
    STEP_LIMITS,
    STEP_IDENTITY,
    STEP_DIRECTORY,
    STEP_EXECUTE,
};

enum {
    STACK_SIZE = 32768,
    PID_DIGITS = 10,
};

/* Until it executes, the child shares this process's memory while this thread waits. So it reports
 * by writing here, and may call nothing that allocates, locks or talks to other threads. */
struct launch_attempt {
    struct launch *launch;
    uint64_t mark;
    char *pid_digits;
    enum launch_step step;
    size_t index; /* of the limit or the program in question */
    int error;
};

static struct rlimit given_files;

void launch_init(void)
{
    getrlimit(RLIMIT_NOFILE, &given_files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){given_files.rlim_max, given_files.rlim_max});
}

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1U << 5)
#endif

/* From Linux 5.19 on, a signal need not fail a call that the supervisor is answering. */
IN_CHILD static long load_filter(const struct sock_fprog *filter)
{
    const unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                      flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, filter);
    if (fd < 0 && errno == EINVAL)
        fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, filter);
    return fd;
}

/* Comes first, while descriptors are still shared, so that the listener is the supervisor's. */
IN_CHILD static bool install_filter(struct launch *launch)
{
    if (!launch->filter)
        return true;
    long fd = load_filter(launch->filter);
    if (fd < 0 && errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        fd = load_filter(launch->filter);
    launch->listener = (int)fd;
    return fd >= 0;
}

/* Returns the program's descriptor, or 0 if it has none, or -1. */
IN_CHILD static int arrange_descriptors(const struct launch *launch)
{
    int fds[MOST_LAUNCH_FDS + 1], count = (int)launch->fd_count, all = count, highest = count;
    for (int i = 0; i < count; i++)
        fds[i] = launch->fds[i];
    if (launch->program_fd > 0)
        fds[all++] = launch->program_fd;
    for (int i = 0; i < all; i++)
        highest = fds[i] > highest ? fds[i] : highest;
    /* Copies only the part of the table that is needed. */
    if (close_range((unsigned)highest + 1, ~0U, CLOSE_RANGE_UNSHARE) < 0)
        return -1;
    for (int i = 0; i < all; i++)
        if (fds[i] < all && (fds[i] = fcntl(fds[i], F_DUPFD, all)) < 0)
            return -1;
    for (int i = 0; i < all; i++)
        if (dup3(fds[i], i, i < count ? 0 : O_CLOEXEC) < 0)
            return -1;
    close_range((unsigned)all, ~0U, 0);
    return all > count ? count : 0;
}

IN_CHILD static bool set_limits(struct launch_attempt *attempt)
{
    const struct launch *launch = attempt->launch;
    setrlimit(RLIMIT_NOFILE, &given_files);
    for (attempt->index = 0; attempt->index < launch->limit_count; attempt->index++) {
        const struct limit *limit = &launch->limits[attempt->index];
        struct rlimit both = {limit->value, limit->value};
        if (setrlimit((__rlimit_resource_t)limit->resource, &both) < 0)
            return false;
    }
    return setrlimit(RLIMIT_LOCKS, &(struct rlimit){attempt->mark, RLIM_INFINITY}) == 0;
}

/* The C library's wrappers would change the supervisor's threads too. */
IN_CHILD static bool change_identity(const struct identity *who)
{
    return !who->differs || (syscall(SYS_setgroups, who->group_count, who->groups) == 0 &&
                             syscall(SYS_setresgid, who->gid, who->gid, who->gid) == 0 &&
                             syscall(SYS_setresuid, who->uid, who->uid, who->uid) == 0);
}

IN_CHILD static void reset_signals(void)
{
    /* All zeros is the default action and the empty set, in the kernel's layout on any machine. */
    static const unsigned long zeros[8];
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, zeros, NULL, NSIG / 8);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, zeros, NULL, NSIG / 8);
}

IN_CHILD static void write_pid(char *digits)
{
    pid_t pid = getpid(), scale = 1;
    while (pid / scale >= 10)
        scale *= 10;
    for (; scale; scale /= 10)
        *digits++ = (char)('0' + pid / scale % 10);
    *digits = '\0';
}

/* As a shell does, it blames the first program that is there, if any is. */
IN_CHILD static void execute(struct launch_attempt *attempt, int program_fd)
{
    const struct launch *launch = attempt->launch;
    char **arguments = launch->arguments.items, **environment = launch->environment.items;
    if (program_fd) {
        syscall(SYS_execveat, program_fd, "", arguments, environment, AT_EMPTY_PATH);
        return;
    }
    int blamed = ENOENT;
    attempt->index = launch->programs.count;
    for (size_t i = 0; i < launch->programs.count; i++) {
        syscall(SYS_execve, launch->programs.items[i], arguments, environment);
        int cause = errno;
        if (attempt->index == launch->programs.count &&
            (launch->programs.count == 1 || access(launch->programs.items[i], F_OK) == 0)) {
            attempt->index = i;
            blamed = cause;
        }
    }
    errno = blamed;
}

IN_CHILD static void take_steps(struct launch_attempt *attempt)
{
    struct launch *launch = attempt->launch;
    attempt->step = STEP_FILTER;
    if (!install_filter(launch))
        return;
    attempt->step = STEP_DESCRIPTORS;
    int program_fd = arrange_descriptors(launch);
    if (program_fd < 0)
        return;
    setsid();
    if (launch->umask >= 0)
        umask((mode_t)launch->umask);
    attempt->step = STEP_LIMITS;
    if (!set_limits(attempt))
        return;
    attempt->step = STEP_IDENTITY;
    if (!change_identity(launch->identity))
        return;
    attempt->step = STEP_DIRECTORY;
    if (launch->directory && chdir(launch->directory) < 0)
        return;
    attempt->step = STEP_EXECUTE;
    if (attempt->pid_digits)
        write_pid(attempt->pid_digits);
    reset_signals();
    execute(attempt, program_fd);
}

IN_CHILD static int child(void *context)
{
    struct launch_attempt *attempt = context;
    take_steps(attempt);
    attempt->error = errno;
    return 127;
}

/* "No such file" about a file that is there means its interpreter. */
static char *explain_execution(const char *program, int cause)
{
    struct stat status;
    if (cause == EACCES && stat(program, &status) == 0 && S_ISREG(status.st_mode) &&
        !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return format("cannot execute %s: it has no execute bit; `chmod +x` your %s", program,
                      path_name(program));
    char line[256] = "";
    AUTO_CLOSE int fd = cause == ENOENT ? open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0 || read(fd, line, sizeof line - 1) < 0)
        return format("cannot execute %s: %s%s", program, strerror(cause),
                      cause == ENOEXEC ? " (no #! line, cut short, or for another machine?)" : "");
    if (!after_prefix(line, "#!"))
        return format("cannot execute %s: its dynamic loader is missing", program);
    line[strcspn(line, "\n")] = '\0';
    if (has_suffix(line, "\r"))
        return format("cannot execute %s: its #! line ends in CRLF", program);
    return format("cannot execute %s: the interpreter in \"%s\" is missing", program, line);
}

static char *explain(const struct launch_attempt *attempt)
{
    const struct launch *launch = attempt->launch;
    const char *cause = strerror(attempt->error);
    switch (attempt->step) {
    case STEP_FILTER:
        return format("the system refuses the hand-over of ports (seccomp: %s); "
                      "use sockets = \"inherit\"",
                      cause);
    case STEP_DESCRIPTORS:
        return format("cannot set up descriptors: %s", cause);
    case STEP_LIMITS:
        if (attempt->index == launch->limit_count)
            return format("cannot mark the process: the hard limit on file locks is not unlimited");
        return format("cannot set limits: the one of %ju: %s",
                      (uintmax_t)launch->limits[attempt->index].value, cause);
    case STEP_IDENTITY:
        return format("cannot change to user %u and group %u: %s", launch->identity->uid,
                      launch->identity->gid, cause);
    case STEP_DIRECTORY:
        return format("cannot enter the workdir %s: %s", launch->directory, cause);
    default:
        if (launch->program_fd > 0)
            return format("cannot execute %s: %s", launch->arguments.items[0], cause);
        if (attempt->index == launch->programs.count)
            return format("cannot execute %s: not found in PATH", launch->arguments.items[0]);
        return explain_execution(launch->programs.items[attempt->index], attempt->error);
    }
}

bool launch_process(struct launch *launch, uint64_t mark, pid_t *pid, int *pidfd,
                    struct failure *failure)
{
    static _Alignas(16) char stack[STACK_SIZE];
    struct launch_attempt attempt = {.launch = launch, .mark = mark};
    if (launch->pid_variable) {
        char *variable = format("%s=%*s", launch->pid_variable, PID_DIGITS, "");
        attempt.pid_digits = variable + strlen(launch->pid_variable) + 1;
        strings_push(&launch->environment, variable);
    }
    launch->listener = *pidfd = -1;
    /* The supervisor has no signal handlers, so none can run in the child. */
    *pid = clone(child, stack + sizeof stack,
                 CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_PARENT | CLONE_PIDFD | SIGCHLD,
                 &attempt, pidfd);
    if (launch->pid_variable)
        strings_remove(&launch->environment, launch->environment.count - 1);
    if (*pid < 0)
        return FAIL_ERRNO(failure, "cannot create a process");
    if (!attempt.error)
        return true;
    close_at(pidfd);
    close_at(&launch->listener);
    AUTO_FREE char *why = explain(&attempt);
    return FAIL_BECAUSE(failure, attempt.error, "%s", why);
}

void launch_free(struct launch *launch)
{
    strings_free(&launch->programs);
    strings_free(&launch->arguments);
    strings_free(&launch->environment);
    free(launch->directory);
}

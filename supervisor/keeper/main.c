#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/units.h"
#include "fs/file.h"
#include "fs/procfs.h"
#include "supervisor/keeper/keeper.h"

/* A new molt has this long to take over. */
#define TAKEOVER_TIME (20 * SECOND)
/* A supervisor that ends sooner than this after its start is crash-looping. */
#define STABLE_TIME ((millis)250)
#define LONGEST_WAIT (5 * SECOND)
#define ENDING_STEP ((millis)20)
#define STOP_TIME (10 * SECOND)
#define KILL_TIME (2 * SECOND)

enum {
    /* Asked to end, the keeper stops trying after so many supervisors have failed in a row. */
    LAST_TRIES = 4,
    STACK_SIZE = 256 << 10,
};

static struct keeper keeper;
static char **arguments;
static struct rlimit given_files;
static bool nohup;

static pid_t supervisor;
static const char *reason = "first";
static millis started_at, start_at, take_over_by = NEVER;
static unsigned failures;
static int ending_signal, interrupts;

static _Noreturn void die(const char *what)
{
    dprintf(STDERR_FILENO, "molt: %s: %m\n", what);
    _exit(1);
}

/* In a group of its own, so that what is sent to the keeper's job reaches only the keeper. */
static _Noreturn void become_supervisor(int program, int link)
{
    setpgid(0, 0);
    program = fcntl(program, F_DUPFD_CLOEXEC, KEEPER_FIRST_KEPT);
    dup2(link, KEEPER_LINK_FD);
    fcntl(KEEPER_LINK_FD, F_SETFD, 0);
    setrlimit(RLIMIT_NOFILE, &given_files);
    setenv(KEEPER_REASON_VARIABLE, reason, 1);
    fexecve(program, arguments, environ);
    die(arguments[0]);
}

static void back_off(void)
{
    millis wait = failures ? (millis)10 << (failures < 10 ? failures : 10) : 0;
    start_at = monotonic_now() + (wait < LONGEST_WAIT ? wait : LONGEST_WAIT);
    failures++;
}

static void start_supervisor(void)
{
    bool upgrading = keeper.fds[OWN_SUCCESSOR] >= 0;
    int link[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0) {
        back_off();
        return;
    }
    pid_t child = fork();
    if (child == 0)
        become_supervisor(keeper.fds[upgrading ? OWN_SUCCESSOR : OWN_PROGRAM], link[1]);
    close(link[1]);
    if (child < 0) {
        close(link[0]);
        back_off();
        return;
    }
    supervisor = child;
    started_at = monotonic_now();
    take_over_by = upgrading ? started_at + TAKEOVER_TIME : NEVER;
    keeper.fds[OWN_LINK] = link[0];
    keeper.ready = false;
    keeper.exits_sent = 0;
    if (ending_signal)
        queue_message(&keeper.signals, KEEPER_SIGNALLED, ending_signal, interrupts);
}

/* A child in the keeper's own session is no app's: it dates from before `exec molt run`. */
static bool signal_children(int signal, struct pids *signalled)
{
    AUTO_PIDS struct pids children = {0};
    proc_children(getpid(), 2, &children);
    bool any = false;
    for (size_t i = 0; i < children.count; i++) {
        pid_t child = children.items[i];
        pid_t group = getpgid(child);
        if (group <= 1 || getsid(child) == getsid(0))
            continue;
        any = true;
        if (!pids_contain(signalled, group) && kill(-group, signal) == 0)
            pids_add(signalled, group);
    }
    return any;
}

/* Waits until all that runs under the keeper is gone, or `patience` is over. */
static void end_apps(int signal, millis patience)
{
    AUTO_PIDS struct pids signalled = {0};
    for (; patience > 0 && signal_children(signal, &signalled); patience -= ENDING_STEP) {
        usleep(ENDING_STEP * 1000);
        while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
            continue;
    }
}

static void supervisor_ended(int status)
{
    while (hear_supervisor(&keeper))
        continue;
    close_at(&keeper.fds[OWN_LINK]);
    supervisor = 0;
    take_over_by = NEVER;
    /* Its own status counts too: that is where a sanitizer or a last fault shows. */
    if (keeper.finishing)
        exit(keeper.exit_status ? keeper.exit_status : WEXITSTATUS(status));
    if (!keeper.ready && strcmp(reason, "first") == 0 && WIFEXITED(status))
        exit(WEXITSTATUS(status) ? WEXITSTATUS(status) : 1);

    if (!keeper.ready)
        close_at(&keeper.fds[OWN_SUCCESSOR]);
    if (keeper.fds[OWN_SUCCESSOR] >= 0) {
        reason = "upgrade";
        start_at = 0;
        return;
    }
    reason = "crash";
    if (keeper.ready && monotonic_now() - started_at >= STABLE_TIME)
        failures = 0;
    /* Being killed is no fault of a supervisor that works, so that earns only a short wait. */
    if (keeper.ready && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL && failures > 1)
        failures = 1;
    /* Stopping is the supervisor's job, unless none can be started to do it. */
    if (ending_signal && failures >= LAST_TRIES) {
        end_apps(SIGTERM, STOP_TIME);
        end_apps(SIGKILL, KILL_TIME);
        exit(1);
    }
    back_off();
}

static void reap(void)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (child == supervisor)
            supervisor_ended(status);
        else
            queue_message(&keeper.exits, KEEPER_EXITED, child, status);
    }
}

/* SIGHUP asks for `apply`, unless it means what it did at first: the terminal is gone. */
static bool is_hang_up(const struct signalfd_siginfo *signal)
{
    int terminal = keeper.fds[OWN_TERMINAL];
    return signal->ssi_signo == SIGHUP && terminal >= 0 &&
           (signal->ssi_code == SI_KERNEL || tcgetpgrp(terminal) < 0);
}

static void take_signals(void)
{
    struct signalfd_siginfo signal;
    while (read(keeper.fds[OWN_SIGNALS], &signal, sizeof signal) == sizeof signal) {
        int number = is_hang_up(&signal) ? SIGTERM : (int)signal.ssi_signo;
        if (number == SIGCHLD) {
            reap();
            continue;
        }
        if (nohup && is_hang_up(&signal))
            continue;
        interrupts += number == SIGINT;
        if (number == SIGTERM || number == SIGINT || number == SIGQUIT) {
            ending_signal = number;
            start_at = 0;
        }
        queue_message(&keeper.signals, KEEPER_SIGNALLED, number, number == SIGINT ? interrupts : 1);
    }
}

static void set_up(void)
{
    static const int heard[] = {SIGCHLD, SIGTERM, SIGINT,  SIGQUIT,
                                SIGHUP,  SIGTSTP, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(heard); i++)
        sigaddset(&signals, heard[i]);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    nohup = signal(SIGHUP, SIG_DFL) == SIG_IGN;
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);

    getrlimit(RLIMIT_NOFILE, &given_files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){given_files.rlim_max, given_files.rlim_max});
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        die("cannot adopt orphans");

    /* The link's number is taken first, so that none of the keeper's own can have it. */
    dup3(KEEPER_LOCK_FD, KEEPER_LINK_FD, O_CLOEXEC);
    keeper.fds[OWN_LINK] = keeper.fds[OWN_SUCCESSOR] = -1;
    keeper.fds[OWN_TERMINAL] = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if ((keeper.fds[OWN_SIGNALS] = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        die("cannot receive signals");
    if ((keeper.fds[OWN_PROGRAM] = open(arguments[0], O_PATH | O_CLOEXEC)) < 0)
        die(arguments[0]);
    grow_descriptor_table(KEEPER_LOCK_FD);
}

static int time_to_wait(void)
{
    millis until = !supervisor ? start_at : keeper.ready ? NEVER : take_over_by;
    if (until == NEVER)
        return -1;
    millis left = until - monotonic_now();
    return left > 0 ? (int)left : 0;
}

static _Noreturn void *serve(void *unused)
{
    (void)unused;
    for (;;) {
        if (!supervisor && monotonic_now() >= start_at)
            start_supervisor();
        if (supervisor && !keeper.ready && monotonic_now() >= take_over_by) {
            kill(supervisor, SIGKILL);
            take_over_by = NEVER;
        }
        bool more = tell_supervisor(&keeper);
        struct pollfd ready[] = {
            {.fd = keeper.fds[OWN_SIGNALS], .events = POLLIN},
            {.fd = keeper.fds[OWN_LINK], .events = more ? POLLIN | POLLOUT : POLLIN},
        };
        poll(ready, COUNT(ready), time_to_wait());
        if (ready[1].revents & ~POLLOUT)
            hear_supervisor(&keeper);
        if (ready[0].revents)
            take_signals();
    }
}

/* Linux gives orphans to a process's first thread. So all else is done on a second one, which
 * leaves the first one's list of children to the orphans, so that the supervisor need not read past
 * every app at every exit. */
int main(int argc, char **argv)
{
    if (argc < 2 || fcntl(KEEPER_LOCK_FD, F_SETFD, 0) < 0) {
        dprintf(STDERR_FILENO, "molt-keeper is started by `molt run`\n");
        return 2;
    }
    arguments = argv + 1;
    set_up();
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_t thread;
    if ((errno = pthread_create(&thread, &attributes, serve, NULL)))
        die("cannot start a thread");
    return pthread_join(thread, NULL);
}

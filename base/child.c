#include "base/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/text.h"

static sigset_t held, given;

sigset_t hold_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT(numbers); i++)
        sigaddset(&held, numbers[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &held, &given);
    return held;
}

pid_t start_child(char *const *command, int orphan_signal)
{
    pid_t parent = getpid(), child = fork();
    if (child != 0)
        return child;
    sigprocmask(SIG_SETMASK, &given, NULL);
    if (orphan_signal && (prctl(PR_SET_PDEATHSIG, orphan_signal) < 0 || getppid() != parent))
        _exit(127);
    execvp(command[0], command);
    const char *cause = strerror(errno);
    struct buffer name = {0};
    add_printable(&name, command[0], strlen(command[0]), false);
    dprintf(STDERR_FILENO, "molt: cannot run %s: %s\n", buffer_take(&name), cause);
    _exit(127);
}

int await_child(pid_t child)
{
    for (;;) {
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child)
                return status;
        siginfo_t got;
        /* What the terminal sent has reached the child too. */
        if (sigwaitinfo(&held, &got) > 0 && got.si_signo != SIGCHLD && got.si_code != SI_KERNEL)
            kill(child, got.si_signo);
    }
}

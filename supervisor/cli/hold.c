/* `molt hold`. The hold lasts as long as the connection, so this process outlasts its command. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "supervisor/cli/changes.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/verbs.h"

static int wait_passing_signals(pid_t child, const sigset_t *signals)
{
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t got;
        /* What the terminal sent has reached the command too. */
        if (sigwaitinfo(signals, &got) > 0 && got.si_signo != SIGCHLD && got.si_code != SI_KERNEL)
            kill(child, got.si_signo);
    }
    return status;
}

static bool run_command(char *const *command, char **error)
{
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals, before;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int cause = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    int status = cause ? 0 : wait_passing_signals(child, &signals);
    sigprocmask(SIG_SETMASK, &before, NULL);

    if (cause)
        return FAIL(error, "cannot run %s: %s", command[0], strerror(cause));
    if (WIFSIGNALED(status))
        return FAIL(error, "%s was ended by a signal (%s)", command[0],
                    strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return FAIL(error, "%s exited with status %d", command[0], WEXITSTATUS(status));
    return true;
}

int verb_hold(const struct arguments *arguments)
{
    if (!arguments->tail.count)
        return complain(EXIT_USAGE, "hold needs %s", arguments->verb->operands);
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    AUTO_CLIENT struct client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask(&client, arguments, "hold", params.bytes, &result);
    if (status != EXIT_DONE)
        return status;

    AUTO_FREE char *error = NULL;
    if (run_command(arguments->tail.items, &error)) {
        params_add(&params, "deploy", "true");
        params_add(&params, "progress", "true");
        return change_app(&client, arguments, "release", &params);
    }
    params_add(&params, "deploy", "false");
    ask(&client, arguments, "release", params.bytes, &result);
    return complain(EXIT_FAILED, "%s, so %s was not deployed", error, operand(arguments, 0));
}

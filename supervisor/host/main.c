/* molt-host: runs a private supervisor for libmolt, for as long as the host wants it, and then
 * leaves nothing behind.
 *
 * Standard input is a packet socket to the host. One packet goes there: the state directory, once
 * the supervisor answers, or else why it does not. When the host shuts its end or dies, the
 * supervisor is stopped. This end closes when all is gone. */
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/child.h"
#include "fs/file.h"
#include "fs/install.h"
#include "fs/tree.h"
#include "ipc/client.h"

enum {
    HOST_SOCKET,
    HOST_PROCESS, /* a fork of the host may keep the socket open */
    SIGNALS,
    WATCHED,
};

static struct pollfd watched[WATCHED];

static void tell_host(const char *text)
{
    send(watched[HOST_SOCKET].fd, text, strlen(text), MSG_NOSIGNAL);
}

/* The host's standard output is its own, and so is its service manager. */
static void leave_host(void)
{
    watched[HOST_SOCKET].fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    unsetenv("NOTIFY_SOCKET");
    unsetenv("WATCHDOG_USEC");
    sigset_t signals = hold_signals();
    watched[HOST_PROCESS].fd = (int)syscall(SYS_pidfd_open, getppid(), 0);
    watched[SIGNALS].fd = signalfd(-1, &signals, SFD_CLOEXEC);
    for (size_t i = 0; i < WATCHED; i++)
        watched[i].events = POLLIN;
}

/* Whether the host has gone, the keeper has, or someone wants this to end. */
static bool is_over(int wait_ms)
{
    return TEMP_FAILURE_RETRY(poll(watched, WATCHED, wait_ms)) != 0;
}

static pid_t start_keeper(const char *directory, const char *state)
{
    static const char content[] = "log_level = \"warning\";\napps = ();\n";
    AUTO_FREE char *config = path_from(directory, "molt.conf");
    if ((geteuid() == 0 && chmod(directory, 0711) < 0) ||
        !replace_file(config, content, strlen(content), false))
        return -1;
    AUTO_STRINGS struct strings command = {0};
    strings_push(&command, installed_program("molt"));
    strings_add(&command, "run");
    strings_add(&command, config);
    strings_push(&command, format("--state-dir=%s", state));
    return start_child(command.items, SIGTERM);
}

static bool await_answer(const char *state)
{
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    while (!client_connect(&client, state))
        if (is_over(1))
            return false;
    return true;
}

static bool supervise(const char *directory, char **error)
{
    AUTO_FREE char *state = path_from(directory, "state");
    pid_t keeper = start_keeper(directory, state);
    if (keeper < 0)
        return FAIL(error, "cannot run molt in %s: %m", directory);
    bool answered = await_answer(state);
    if (answered) {
        tell_host(state);
        is_over(-1);
    }
    kill(keeper, SIGTERM);
    await_child(keeper);
    return answered || FAIL(error, "`molt run` ended at once; standard error says why");
}

int main(void)
{
    int type;
    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) < 0) {
        fputs("molt-host is started by libmolt\n", stderr);
        return 2;
    }
    leave_host();
    AUTO_FREE char *error = NULL;
    AUTO_FREE char *directory = make_temporary_directory("molt-host", &error);
    bool done = directory && supervise(directory, &error);
    if (directory)
        delete_tree(AT_FDCWD, directory);
    if (!done)
        tell_host(error);
    return done ? 0 : 1;
}

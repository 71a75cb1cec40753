/* Starting a private supervisor. molt-host does the work, since it must outlive this process to
 * clear up after it; supervisor/host/main.c says how the two talk. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs/file.h"
#include "ipc/libmolt/session.h"

static char *guardian_path;

/* While the library loads: its name may be relative to a directory that the host then leaves. */
__attribute__((constructor)) static void find_guardian(void)
{
    Dl_info library;
    AUTO_FREE char *path =
        dladdr(&guardian_path, &library) ? realpath(library.dli_fname, NULL) : NULL;
    AUTO_FREE char *lib = path_directory(path ? path : "/usr/lib/libmolt.so");
    AUTO_FREE char *prefix = path_directory(lib);
    guardian_path = path_from(prefix, "libexec/molt/molt-host");
}

__attribute__((destructor)) static void forget_guardian(void)
{
    free(guardian_path);
}

/* In a session of its own, so that what kills the host's process group spares it. Returns errno. */
static int spawn_guardian(int lifeline, pid_t *pid)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, lifeline, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int cause = posix_spawn(pid, guardian_path, &actions, &attributes,
                            (char *[]){guardian_path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

void end_hosting(int lifeline, pid_t guardian)
{
    /* Unlike a close, this also counts while a fork of the host has the descriptor. */
    shutdown(lifeline, SHUT_WR);
    for (char byte; TEMP_FAILURE_RETRY(read(lifeline, &byte, 1)) > 0;)
        continue;
    TEMP_FAILURE_RETRY(waitpid(guardian, NULL, 0));
}

static molt_client *await_supervisor(int lifeline, char **error)
{
    char report[2 * PATH_MAX];
    ssize_t length = TEMP_FAILURE_RETRY(read(lifeline, report, sizeof report - 1));
    report[length > 0 ? length : 0] = '\0';
    if (report[0] == '/')
        return molt_client_connect(report, error);
    hand_over(0, format("cannot start a supervisor: %s", *report ? report : "molt-host ended"),
              error);
    return NULL;
}

molt_client *molt_client_host(char **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        hand_over(0, format("cannot make a socket: %s", strerror(errno)), error);
        return NULL;
    }
    AUTO_CLOSE int lifeline = ends[0];
    pid_t guardian;
    int cause = spawn_guardian(ends[1], &guardian);
    close(ends[1]);
    if (cause) {
        hand_over(0, format("cannot run %s: %s", guardian_path, strerror(cause)), error);
        return NULL;
    }
    molt_client *client = await_supervisor(lifeline, error);
    if (!client) {
        end_hosting(lifeline, guardian);
        return NULL;
    }
    client->lifeline = take_fd(&lifeline);
    client->guardian = guardian;
    client->owner = getpid();
    return client;
}

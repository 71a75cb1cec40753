#include "ipc/libmolt/host.h"

#include <dlfcn.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "fs/file.h"

static char *helper_path;

/* While the library loads: its name may be relative to a directory that the host then leaves. */
__attribute__((constructor)) static void find_helper(void)
{
    Dl_info library;
    AUTO_FREE char *path =
        dladdr(&helper_path, &library) ? realpath(library.dli_fname, NULL) : NULL;
    AUTO_FREE char *lib = path_directory(path ? path : "/usr/lib/libmolt.so");
    AUTO_FREE char *prefix = path_directory(lib);
    helper_path = path_from(prefix, "libexec/molt/molt-host");
}

__attribute__((destructor)) static void forget_helper(void)
{
    free(helper_path);
}

/* In a session of its own, so that what kills the host's process group spares it. Returns errno. */
static int spawn_helper(int helper_socket, pid_t *pid)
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
    posix_spawn_file_actions_adddup2(&actions, helper_socket, STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int cause = posix_spawn(pid, helper_path, &actions, &attributes, (char *[]){helper_path, NULL},
                            environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

char *host_start(struct private_host *host, char **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        set_error(error, "cannot make a socket: %m");
        return NULL;
    }
    host->socket = ends[0];
    int cause = spawn_helper(ends[1], &host->helper);
    close(ends[1]);
    if (cause) {
        set_error(error, "cannot run %s: %s", helper_path, strerror(cause));
        return NULL;
    }
    host->owner = getpid();
    char report[2 * PATH_MAX] = "";
    TEMP_FAILURE_RETRY(read(host->socket, report, sizeof report - 1));
    if (report[0] == '/')
        return copy_string(report);
    set_error(error, "cannot start a supervisor: %s", *report ? report : "molt-host ended");
    return NULL;
}

void host_end(struct private_host *host)
{
    if (host->owner == getpid()) {
        /* Unlike a close, this also counts while a fork of the host has the descriptor. */
        shutdown(host->socket, SHUT_WR);
        for (char byte; TEMP_FAILURE_RETRY(read(host->socket, &byte, 1)) > 0;)
            continue;
        TEMP_FAILURE_RETRY(waitpid(host->helper, NULL, 0));
    }
    close_at(&host->socket);
}

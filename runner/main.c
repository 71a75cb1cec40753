/* The runner: the process in which a module lives.
 *
 *   molt-runner APP MODULE                    a domain, with the sockets of ipc/domain.h
 *   molt-runner --main APP MODULE [ARG...]    runs `load` and `main`, with no supervisor
 *
 * It links only libc and exports only the module API, so that a module may bring any library. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/strings.h"
#include "ipc/domain.h"
#include "runner/crash.h"
#include "runner/modules.h"
#include "runner/orders.h"
#include "runner/requests.h"
#include "runner/resolver.h"

enum {
    EXIT_USAGE = 2,
};

static bool adopt_socket(int fd)
{
    int type;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
           fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, 0) == 0;
}

static bool load(const char *app, const char *path, char **error)
{
    if (!domain_init(app, path, error))
        return false;
    resolver_init(path);
    crash_init();
    return module_load(path, error);
}

static void do_nothing(int number)
{
    (void)number;
}

static int run_domain(const char *app, const char *path)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* A client that hangs up must not end a server. Unlike SIG_IGN, a handler ends at exec. */
    signal(SIGPIPE, do_nothing);
    AUTO_FREE char *error = NULL;
    bool loaded = requests_init(&error) && load(app, path, &error);
    return orders_serve(loaded ? NULL : error);
}

static int run_main(const char *app, int argc, char **argv)
{
    AUTO_FREE char *error = NULL;
    if (load(app, argv[0], &error)) {
        const molt_module *hooks = &module_at(module_count() - 1)->hooks;
        if (hooks->main) {
            int status = hooks->main(&this_domain, argc, argv);
            modules_stop("main returned");
            return status;
        }
        set_error(&error, "%s has no `main`", path_name(argv[0]));
    }
    fprintf(stderr, "molt: %s\n", error);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    if (argc >= 4 && same_string(argv[1], "--main"))
        return run_main(argv[2], argc - 3, argv + 3);
    if (argc == 3 && adopt_socket(DOMAIN_ORDERS_FD) && adopt_socket(DOMAIN_REQUESTS_FD))
        return run_domain(argv[1], argv[2]);
    fputs("molt-runner is for molt to start: try `molt run MODULE.so`\n", stderr);
    return EXIT_USAGE;
}

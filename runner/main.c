/* The runner: the process in which a module lives.
 *
 *   molt-runner APP MODULE [MANAGER]          a domain, with the sockets of ipc/domain.h
 *   molt-runner --main APP MODULE [ARG...]    runs `load` and `main`, with no supervisor
 *   molt-runner --template [LIBRARY...]       forks domains, as ipc/template.h says
 *
 * It links only libc and exports only the module API, so that a module may bring any library. */
#include <signal.h>
#include <sys/socket.h>

#include "runner/runner.h"

enum {
    EXIT_USAGE = 2,
};

static bool adopt_socket(int fd)
{
    int type;
    return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
           fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, 0) == 0;
}

static bool load(const char *app, const char *path, const char *manager, char **error)
{
    if (!domain_init(app, path, error))
        return false;
    resolver_init(path);
    return (!manager || module_load(manager, "manager", error)) &&
           module_load(path, "module", error);
}

static void do_nothing(int number)
{
    (void)number;
}

/* Before any library is loaded, as its constructor may choose otherwise. A fork inherits it. */
static void set_up_for_domain(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* A client that hangs up must not end a server. Unlike SIG_IGN, a handler ends at exec. */
    signal(SIGPIPE, do_nothing);
}

static int run_domain(const char *app, const char *path, const char *manager)
{
    AUTO_FREE char *error = NULL;
    bool loaded = requests_init(&error) && load(app, path, manager, &error);
    return orders_serve(loaded ? NULL : error);
}

static int run_main(const char *app, int argc, char **argv)
{
    AUTO_FREE char *error = NULL;
    if (load(app, argv[0], NULL, &error)) {
        const molt_module *hooks = &modules[module_count - 1].hooks;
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
    if (argc == 2 && same_string(argv[1], "--version"))
        return puts("molt-runner " MOLT_VERSION) < 0;
    crash_init();
    if (argc >= 4 && same_string(argv[1], "--main"))
        return run_main(argv[2], argc - 3, argv + 3);
    set_up_for_domain();
    if (argc >= 2 && same_string(argv[1], "--template")) {
        argv = template_serve(argv + 2);
        for (argc = 0; argv[argc];)
            argc++;
    }
    if ((argc == 3 || argc == 4) && adopt_socket(DOMAIN_ORDERS_FD) &&
        adopt_socket(DOMAIN_REQUESTS_FD))
        return run_domain(argv[1], argv[2], argv[3]);
    fputs("molt-runner is for molt to start: try `molt run MODULE.so`\n", stderr);
    return EXIT_USAGE;
}

/* molt under a service manager, whose part the tests play. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/support/harness.h"

#define SLEEPER "apps = ({ name = \"app\"; command = \"sleep 600\"; ready = \"20ms\"; });"

static int manager = -1;
static struct buffer notices;

/* Returns the variable that names the socket. "@" begins an abstract name. */
static const char *open_manager(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    CHECK(strlen(name) < sizeof address.sun_path);
    memcpy(address.sun_path, name, strlen(name));
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    CHECK(setsockopt(manager, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
    CHECK(bind(manager, (struct sockaddr *)&address,
               (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name))) == 0);
    return text("NOTIFY_SOCKET=%s", name);
}

/* All so far, a line each. Like systemd, it only accepts the main process as a sender. */
static const char *heard(void)
{
    for (;;) {
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
        struct msghdr message = {.msg_iov = &(struct iovec){buffer_reserve(&notices, 512), 512},
                                 .msg_iovlen = 1,
                                 .msg_control = control,
                                 .msg_controllen = sizeof control};
        ssize_t got = recvmsg(manager, &message, 0);
        buffer_grew(&notices, got > 0 ? (size_t)got : 0);
        if (got <= 0)
            return notices.bytes;
        struct ucred sender;
        memcpy(&sender, CMSG_DATA((struct cmsghdr *)control), sizeof sender);
        CHECK(sender.pid == current_molt()->job->pid);
        buffer_add_string(&notices, has_suffix(notices.bytes, "\n") ? "" : "\n");
    }
}

static void forget(void)
{
    heard();
    notices.length = 0;
}

static void await_reload(void)
{
    EVENTUALLY(contains(strstr(heard(), "RELOADING=1\n"), "READY=1\n"));
    forget();
}

SystemTest(manager, it_hears_of_start_reload_and_stop)
{
    const char *variable = open_manager(sandbox_path("notify"));
    struct molt *molt =
        launch_molt((struct molt_plan){.config = SLEEPER, .launch.env = WORDS(variable)});
    EVENTUALLY(contains(heard(), "READY=1\n"));
    AWAIT_STATE("app", "running");
    CHECK(!process_variable(domain_pid("app"), "NOTIFY_SOCKET"));
    forget();

    MUST("apply");
    await_reload();
    send_signal(molt->job->pid, SIGHUP);
    await_reload();

    send_signal(molt->job->pid, SIGTERM);
    CHECK(await_molt_exit() == 0);
    CHECK_CONTAINS(heard(), "STOPPING=1\n");
    CHECK(!contains(heard(), "WATCHDOG"));
}

SystemTest(manager, a_reload_that_fails_does_not_leave_it_waiting)
{
    const char *variable = open_manager(text("@%s", sandbox_path("notify")));
    launch_molt((struct molt_plan){.config = SLEEPER, .launch.env = WORDS(variable)});
    EVENTUALLY(contains(heard(), "READY=1\n"));
    forget();
    write_config("apps = ({ nmae = \"app\"; });");
    CHECK(VERB("apply").status == 2);
    THROUGHOUT(200, !contains(heard(), "RELOADING=1"));
}

static void await_pings(void)
{
    forget();
    EVENTUALLY(occurrences(heard(), "WATCHDOG=1\n") >= 3);
}

static bool falls_silent(void)
{
    forget();
    pause_for(400);
    return !*heard();
}

SystemTest(manager, the_watchdog_is_fed_only_while_a_supervisor_works)
{
    const char *variable = open_manager(sandbox_path("notify"));
    struct molt *molt = launch_molt((struct molt_plan){
        .config = SLEEPER,
        .launch = {.env = WORDS(variable, "WATCHDOG_USEC=200000"),
                   .wrapper = WORDS("sh", "-c", "WATCHDOG_PID=$$ exec \"$@\"", "-")}});
    await_pings();
    CHECK(!process_variable(domain_pid("app"), "WATCHDOG_USEC"));
    send_signal(molt->supervisor, SIGSTOP);
    EVENTUALLY(falls_silent());
    molt->may_be_replaced = true;
    send_signal(molt->supervisor, SIGKILL);
    await_pings();
    MUST("upgrade");
    await_pings();
}

SystemTest(manager, one_that_does_not_read_holds_nothing_up)
{
    const char *variable = open_manager(sandbox_path("notify"));
    launch_molt(
        (struct molt_plan){.config = SLEEPER, .launch.env = WORDS(variable, "WATCHDOG_USEC=2000")});
    AWAIT_STATE("app", "running");
    THROUGHOUT(1000, status_is("app", "state", "running"));
    MUST("restart", "app");
}

SystemTest(manager, the_installed_units_pass_systemd_analyze)
{
    const char *prefix = sandbox_path("a prefix");
    install_molt("a prefix");
    CHECK(RUN("cmake", text("-DCMAKE_INSTALL_PREFIX=%s", prefix), "-P",
              BUILD_DIRECTORY "/etc/cmake_install.cmake")
              .status == 0);
    make_directory("runtime");
    setenv("XDG_RUNTIME_DIR", sandbox_path("runtime"), 1);
    const char *managers[] = {"system", "user"};
    for (size_t i = 0; i < COUNT(managers); i++) {
        const char *unit = text("%s/lib/systemd/%s/molt.service", prefix, managers[i]);
        CHECK_CONTAINS(read_text(unit), text("ExecStart=\"%s/bin/molt\" run", prefix));
        struct outcome verdict = RUN("systemd-analyze", text("--%s", managers[i]), "verify", unit);
        CHECK_SAYING(verdict.status == 0 && !contains(verdict.err, "molt.service"), "%s",
                     verdict.err);
    }
}

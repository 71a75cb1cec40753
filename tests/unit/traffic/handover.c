#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "supervisor/traffic/inet.h"
#include "tests/unit/traffic/rig.h"

/* A filter applies to one thread, which so stands in for a program. */
struct program {
    union inet_address address;
    int fd, error;
    atomic_int listener;
    atomic_bool done;
    struct handover *handover;
    const char *failure;
    int cause;
};

static void *bind_and_listen(void *context)
{
    struct program *program = context;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    program->listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                     SECCOMP_FILTER_FLAG_NEW_LISTENER, handover_filter());
    if (bind(program->fd, &program->address.any, inet_length(&program->address)) != 0 ||
        listen(program->fd, 1) != 0)
        program->error = errno;
    program->done = true;
    return NULL;
}

static void note_failure(void *program, const struct failure *failure)
{
    ((struct program *)program)->failure = text("%s", failure->text);
    ((struct program *)program)->cause = failure->cause;
}

static struct program *new_program(const char *host, unsigned port, int type)
{
    struct address address;
    char *error = NULL;
    cr_assert(address_parse(text("%s:%u", host, port), &address, &error));
    struct program *program = until_test_ends(NEW(struct program));
    program->address = address.inet;
    program->fd = socket(address.inet.any.sa_family, type | SOCK_CLOEXEC, 0);
    return program;
}

static struct program *run(struct program *program, int slot, struct settings *settings)
{
    pthread_t thread;
    cr_assert(pthread_create(&thread, NULL, bind_and_listen, program) == 0);
    TURN_UNTIL(program->listener);
    program->handover =
        handover_open(program->listener, ports, slot, settings, note_failure, program);
    TURN_UNTIL(program->done);
    pthread_join(thread, NULL);
    return program;
}

static const char *local_address(int fd)
{
    union inet_address inet = {0};
    getsockname(fd, &inet.any, &(socklen_t){sizeof inet});
    return until_test_ends(inet_text(&inet));
}

TrafficTest(handover, a_bind_gets_the_socket_that_listen_and_the_program_agree_on)
{
    const char *const cases[][3] = {
        /* listed, bound, given */
        {"", "0.0.0.0", "0.0.0.0"},
        {"", "[::1]", "[::1]"},
        {"", "[::]", "[::]"},
        {"", "[::ffff:127.0.0.1]", "127.0.0.1"},
        {"127.0.0.1:", "[::]", "127.0.0.1"},
        {"127.0.0.1:", "0.0.0.0", "127.0.0.1"},
        {"[::]:", "127.0.0.1", "0.0.0.0"},
        {"[::]:", "[::1]", "[::]"},
        {"[::1]:", "[::]", "[::1]"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        unsigned port = free_port();
        struct settings *settings = app("'listen': ['%s%u']", cases[i][0], port);
        int slot = go_live(settings);
        struct program *program = run(new_program(cases[i][1], port, SOCK_STREAM), slot, settings);
        cr_assert(!program->error && handover_complete(program->handover), "case %zu", i);
        cr_assert_str_eq(local_address(program->fd), text("%s:%u", cases[i][2], port));
        cr_assert_eq(socket_cookie(program->fd), socket_cookie(socket_of(slot, settings)));
        handover_close(program->handover);
        ports_give_back(ports, slot);
    }
}

TrafficTest(handover, the_socket_keeps_the_programs_options_and_molts_long_queue)
{
    unsigned port = free_port();
    struct settings *settings = app("'listen': ['%u']", port);
    struct program *program = new_program("127.0.0.1", port, SOCK_STREAM | SOCK_NONBLOCK);
    set_socket_option(program->fd, IPPROTO_TCP, TCP_NODELAY, 1);
    run(program, go_live(settings), settings);
    cr_assert(fcntl(program->fd, F_GETFL) & O_NONBLOCK &&
              fcntl(program->fd, F_GETFD) == FD_CLOEXEC);
    cr_assert_eq(socket_option(program->fd, IPPROTO_TCP, TCP_NODELAY), 1);
    for (int i = 0; i < 50; i++)
        client_of(text("%u", port));
    handover_close(program->handover);
}

TrafficTest(handover, a_program_that_binds_both_families_gets_one_socket_for_each)
{
    unsigned port = free_port();
    struct settings *settings = app("'listen': ['[::]:%u']", port);
    int slot = go_live(settings);
    struct program *four = run(new_program("0.0.0.0", port, SOCK_STREAM), slot, settings);
    struct program *six = new_program("[::]", port, SOCK_STREAM);
    set_socket_option(six->fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    run(six, slot, settings);
    assert_reaches(text("127.0.0.1:%u", port), four->fd);
    assert_reaches(text("[::1]:%u", port), six->fd);
    handover_close(four->handover);
    handover_close(six->handover);
}

TrafficTest(handover, other_binds_go_through_and_an_unlisted_port_is_named)
{
    unsigned port = free_port(), other = free_port();
    struct settings *settings = app("'listen': ['%u']", port);
    int slot = lend(settings);
    struct program *udp = run(new_program("127.0.0.1", port, SOCK_DGRAM), slot, settings);
    cr_assert_eq(socket_option(udp->fd, SOL_SOCKET, SO_TYPE), SOCK_DGRAM);
    cr_assert_str_eq(local_address(udp->fd), text("127.0.0.1:%u", port));
    cr_assert(!handover_complete(udp->handover));

    struct program *stray = run(new_program("127.0.0.1", other, SOCK_STREAM), slot, settings);
    assert_reaches(text("%u", other), stray->fd);
    cr_assert_str_eq(
        until_test_ends(handover_explain(stray->handover)),
        text("it has not bound %u, but binds 127.0.0.1:%u, which listen lacks", port, other));
    handover_close(udp->handover);
    handover_close(stray->handover);
}

TrafficTest(handover, a_port_that_was_taken_meanwhile_fails_the_domain)
{
    unsigned port = free_port();
    struct settings *settings = app("'listen': ['%u']", port);
    int slot = lend(settings);
    struct program *rival = new_program("127.0.0.1", port, SOCK_STREAM);
    set_socket_option(rival->fd, SOL_SOCKET, SO_REUSEPORT, 1);
    cr_assert(bind(rival->fd, &rival->address.any, sizeof rival->address) == 0 &&
              listen(rival->fd, 1) == 0);
    struct program *program = run(new_program("0.0.0.0", port, SOCK_STREAM), slot, settings);
    cr_assert_eq(program->error, EADDRINUSE);
    ASSERT_SAYS(program->failure, "already in use");
    cr_assert_eq(program->cause, EADDRINUSE);
    handover_close(program->handover);
}

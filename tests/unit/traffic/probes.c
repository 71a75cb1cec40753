#include "supervisor/traffic/inet.h"
#include "tests/unit/traffic/rig.h"
#include <errno.h>
#include <poll.h>
#include <unistd.h>

static char request[1024];

static const char *failure_for(struct settings *settings, int slot, const char *answer)
{
    struct verdict verdict = {0};
    probe_start(PROBE_HTTP, ports, slot, settings, note_verdict, &verdict);
    int server = accept_from(socket_of(slot, settings));
    TURN_UNTIL(poll_now(server, POLLIN));
    memset(request, 0, sizeof request);
    cr_assert(read(server, request, sizeof request - 1) > 0);
    cr_assert(write(server, answer, strlen(answer)) >= 0);
    if (!*answer)
        shutdown(server, SHUT_WR);
    TURN_UNTIL(verdict.given);
    close(server);
    cr_assert_eq(verdict.cause, 0, "no answer is the system's refusal");
    return verdict.failure;
}

TrafficTest(probes, health_passes_on_2xx_and_3xx_alone)
{
    struct settings *settings =
        app("'listen': ['%s'], 'health': {'http': '/up', 'headers': ['host: example.org']}",
            free_address());
    int slot = lend(settings);
    cr_assert_null(failure_for(settings, slot, "HTTP/1.0 204\r\n\r\n"));
    ASSERT_SAYS(request, "GET /up HTTP/1.1\r\n");
    ASSERT_SAYS(request, "\r\nhost: example.org\r\n");
    cr_assert(!contains(request, "Host:"));
    cr_assert_null(failure_for(settings, slot, "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 302 Found\r\n"));

    const char *const bad[][2] = {
        {"HTTP/1.1 503 Not Yet\r\n\r\n", "GET /up answered 503 Not Yet"},
        {"HTTP/1.1 404 Not Found\n", "answered 404"},
        {"HTTP/1.1 2000 OK\r\n", "not HTTP"},
        {"SSH-2.0\r\n", "not HTTP"},
        {text("%020000d", 0), "not HTTP"},
        {"", "closed with no answer"},
    };
    for (size_t i = 0; i < COUNT(bad); i++) {
        const char *failure = failure_for(settings, slot, bad[i][0]);
        ASSERT_SAYS(failure, bad[i][1]);
    }
}

TrafficTest(probes, readiness_needs_every_address)
{
    struct settings *settings =
        app("'sockets': 'inherit', 'listen': ['%s', 'unix:web.sock']", free_address());
    int slot = lend(settings), fds[2];
    ports_sockets(ports, slot, settings, fds);
    struct verdict verdict = {0};
    probe_start(PROBE_ACCEPTING, ports, slot, settings, note_verdict, &verdict);
    close(accept_from(fds[0]));
    int last = accept_from(fds[1]);
    cr_assert(!verdict.given);
    close(last);
    TURN_UNTIL(verdict.given);
    cr_assert_null(verdict.failure);
}

TrafficTest(probes, one_that_nobody_accepts_fails_when_its_socket_goes)
{
    struct settings *settings = inheriting(free_address());
    int slot = lend(settings);
    struct verdict verdict = {0};
    probe_start(PROBE_ACCEPTING, ports, slot, settings, note_verdict, &verdict);
    turn();
    ports_give_back(ports, slot);
    TURN_UNTIL(verdict.given);
    ASSERT_SAYS(verdict.failure, "reset");
    cr_assert_eq(verdict.cause, ECONNRESET);
}

TrafficTest(probes, one_fails_before_the_bind_and_never_within_the_call)
{
    struct settings *settings = app("'listen': ['%u']", free_port());
    struct verdict verdict = {0};
    probe_start(PROBE_ACCEPTING, ports, lend(settings), settings, note_verdict, &verdict);
    cr_assert(!verdict.given);
    TURN_UNTIL(verdict.given);
    ASSERT_SAYS(verdict.failure, "has not bound");
}

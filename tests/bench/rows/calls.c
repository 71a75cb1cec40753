/* One call at a time, on a connection that stays open. */
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/bench/fleet.h"

#define CALL                                                                                       \
    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"call\","                                           \
    "\"params\":{\"app\":\"s0\",\"method\":\"echo\",\"params\":7}}\n"
#define XML_CALL "<methodCall><methodName>supervisor.getState</methodName></methodCall>"

static const char pm2_client[] =
    "const pm2 = require('pm2'), count = +process.argv[1];"
    "pm2.connect(async () => {"
    "  const began = performance.now();"
    "  for (let i = 0; i < count; i++)"
    "    await new Promise(done => pm2.Client.executeRemote('ping', {}, done));"
    "  console.log((performance.now() - began) * 1000 / count);"
    "  pm2.disconnect();"
    "});";

/* Microseconds for an exchange whose answer ends in `ending`. */
static double time_exchanges(int fd, const char *request, const char *ending, size_t count)
{
    double began = precise_ms();
    for (size_t i = 0; i < count; i++) {
        char answer[1024];
        size_t length = 0;
        CHECK(stream_send_all(fd, request, strlen(request)));
        do {
            ssize_t got = read(fd, answer + length, sizeof answer - 1 - length);
            CHECK_SAYING(got > 0, "no answer to %s", request);
            answer[length += (size_t)got] = '\0';
        } while (!has_suffix(answer, ending));
    }
    return (precise_ms() - began) * 1000 / (double)count;
}

static void pass_on(int from, int to)
{
    char bytes[1024];
    ssize_t got = read(from, bytes, sizeof bytes);
    if (got <= 0 || write(to, bytes, (size_t)got) != got)
        _exit(1);
}

/* Sleeps between messages. With `far` the same as `near`, it echoes. */
static _Noreturn void relay(int near, int far)
{
    for (struct pollfd ends[] = {{near, POLLIN, 0}, {far == near ? -1 : far, POLLIN, 0}};;) {
        poll(ends, COUNT(ends), -1);
        if (ends[0].revents)
            pass_on(near, far);
        if (ends[1].revents)
            pass_on(far, near);
    }
}

/* A socket to a process that relays bytes to and from one that echoes them. */
static int start_relay(void)
{
    int near[2], far[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, near) == 0 &&
          socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, far) == 0);
    if (fork() == 0)
        relay(near[1], far[0]);
    if (fork() == 0)
        relay(far[1], far[1]);
    return near[0];
}

static const char *start_bus(void)
{
    struct fleet *fleet = open_fleet((struct fleet){0});
    const char *address = text("unix:path=%s", fleet_path(fleet, "bus"));
    write_text("bus.conf", text("<busconfig><listen>%s</listen><policy context='default'>"
                                "<allow own='*'/><allow send_destination='*'/>"
                                "<allow receive_sender='*'/></policy></busconfig>",
                                address));
    struct job *daemon =
        start_job((struct launch){0},
                  WORDS("dbus-daemon", "--nofork", "--print-address", "--config-file=bus.conf"));
    EVENTUALLY(*job_out(daemon));
    start_in_fleet(fleet, (struct launch){0}, WORDS(fixture("bench-bus"), address));
    await_report(fleet);
    return address;
}

static int connect_in(const struct fleet *fleet, const char *name)
{
    int fd = connect_to(text("unix:%s", fleet_path(fleet, name)));
    CHECK(fd >= 0);
    return fd;
}

Row(3)
{
    int to_molt = connect_in(start_fleet((struct fleet){.supervisor = &molt_supervisor,
                                                        .program = fixture("bench-module.so")}),
                             "state/control.sock");
    int to_supervisord =
        connect_in(start_fleet((struct fleet){.supervisor = &supervisord}), "supervisor.sock");
    struct fleet *under_pm2 = start_fleet((struct fleet){.supervisor = &pm2});
    int to_relay = start_relay();
    const char *bus = start_bus();
    const char *post =
        text("POST /RPC2 HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s", strlen(XML_CALL), XML_CALL);
    pause_for(SECOND);

    struct measure call = {.work = "Calls into a module through the supervisor, one after another",
                           .unit = "µs"};
    size_t count = sized(1000, 500), few = count / 3;
    for (size_t round = 0; round < sized(41, 3); round++) {
        record(&call, "molt", time_exchanges(to_molt, CALL, "\"result\":7}\n", count));
        record(&call, "floor", time_exchanges(to_relay, CALL, "\n", count));
        record(&call, "dbus-daemon",
               strtod(shell("%s %s %zu", fixture("bench-bus"), bus, count), NULL));
        if (round % 10)
            continue;
        record(&call, "supervisord",
               time_exchanges(to_supervisord, post, "</methodResponse>\n", few));
        record(&call, "pm2",
               strtod(run_in_fleet(under_pm2, WORDS("node", "-e", pm2_client, text("%zu", few))),
                      NULL));
    }
    aim_within(&call, "floor", 1.5);
    aim_within(&call, "dbus-daemon", 1);
    print_measure(&call);
}

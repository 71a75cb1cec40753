#include "tests/unit/runner/stage.h"

#include <sys/socket.h>
#include <sys/time.h>

struct connection orders, requests;
struct job *runner;

static int open_pair(struct connection *ours)
{
    int ends[2];
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    struct timeval patience = {.tv_sec = PATIENCE / SECOND};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (ours->fd)
        close_connection(ours);
    *ours = (struct connection){.fd = ends[0]};
    return ends[1];
}

void spawn_runner(const char *module, const char *const *env)
{
    AUTO_CLOSE int their_orders = open_pair(&orders), their_requests = open_pair(&requests);
    struct launch launch = {.env = env, .in = their_orders, .out = their_requests};
    runner = start_job(launch, WORDS("sh", "-c", "exec \"$@\" 3<&0 4>&1 </dev/null >&2", "sh",
                                     RUNNER, "m", sandbox_path(module)));
}

void start_runner(const char *module, const char *const *env)
{
    spawn_runner(module, env);
    cr_assert_str_eq(order("load", NULL).message, "");
    cr_assert_str_eq(order("start", "{\"listeners\":0}").message, "");
}

void start_fixture(const char *name, const char *behaviour)
{
    put_fixture(name, "app/m.so", 1, behaviour);
    start_runner("app/m.so", NULL);
}

struct answer order(const char *method, const char *params)
{
    send_request(&orders, method, params);
    return receive_answer(&orders);
}

void send_call(const char *method, const char *params)
{
    send_request(&orders, "call",
                 text("{\"method\":\"%s\",\"params\":%s}", method, params ? params : "null"));
}

struct answer call(const char *method, const char *params)
{
    send_call(method, params);
    return receive_answer(&orders);
}

json_t *next_request(void)
{
    const char *line = receive_line(&requests);
    cr_assert_not_null(line);
    return json_parsed(line);
}

void answer_request(json_t *request, const char *result)
{
    AUTO_BUFFER struct buffer line = {0};
    add_result(&line, slice_of(json_shown(json_at(request, "id"))), slice_of(result));
    stream_send_all(requests.fd, line.bytes, line.length);
}

/* The main thread: it takes the supervisor's orders, and runs hooks and methods one at a time. */
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/list.h"
#include "runner/runner.h"

enum {
    NESTING_OF_CALLS = 200,
};

/* An order that came while a hook or a method was waiting. */
struct postponed_order {
    TAILQ_ENTRY(postponed_order) link;
    char *line;
};

static TAILQ_HEAD(, postponed_order) postponed = TAILQ_HEAD_INITIALIZER(postponed);
static struct line_reader reader;
static bool orders_ended;
static const char *load_failure;
static bool failed, serving;
static volatile sig_atomic_t start_begun;
static unsigned nesting;

static void refuse(struct slice id, const char *error)
{
    send_error(id, RPC_FAILED, error);
    failed = true;
    domain_ask_stop("rejected");
}

static void obey_load(struct slice id)
{
    AUTO_BUFFER struct buffer answer = new_object();
    add_text_member(&answer, "version", modules[module_count - 1].hooks.version);
    open_array(&answer, "methods");
    for (size_t i = module_count; i--;)
        for (const molt_method *method = modules[i].hooks.methods; method && method->name; method++)
            add_text_member(&answer, NULL, method->name);
    close_array(&answer);
    add_texts_member(&answer, "shared", &template_libraries);
    send_result(id, slice_of(finish_object(&answer)));
}

static void obey_start(struct slice id)
{
    /* The id lies in the reader, which a hook that waits will refill. */
    AUTO_FREE char *saved_id = id.bytes ? copy_bytes(id.bytes, id.length) : NULL;
    AUTO_FREE char *error = NULL;
    if (!start_begun) {
        start_begun = true;
        this_domain.listeners = take_pointer(&reader.fds);
        this_domain.listener_count = reader.fd_count;
        reader.fd_count = 0;
        serving = modules_start(&error);
    }
    if (error)
        refuse(slice_of(saved_id), error);
    else
        send_result(slice_of(saved_id), slice_of(NULL));
}

/* The module's methods come before its manager's. */
static bool run_module_method(struct slice id, struct slice name, struct slice params)
{
    for (size_t i = module_count; i--;) {
        struct call_target module = {.methods = modules[i].hooks.methods, .owner = &modules[i]};
        if (call_run(&module, id, name, params))
            return true;
    }
    return false;
}

static void obey_call(const struct message *order)
{
    static const char *const names[] = {"method", "params", "handle"};
    struct slice values[COUNT(names)];
    value_members(order->params, names, values, COUNT(names));
    struct slice id = order->id, method = values[0], params = values[1], handle = values[2];
    const struct call_target *object = handle.bytes ? handle_find(handle) : NULL;
    if (!serving) {
        send_error(id, RPC_NOT_RUNNING, "the module has not started");
    } else if (handle.bytes && !object) {
        send_error(id, RPC_NOT_RUNNING, "that handle has been released");
    } else if (object ? call_run(object, id, method, params)
                      : run_module_method(id, method, params)) {
        events_notice_libraries();
    } else {
        AUTO_FREE char *name = value_string(method);
        AUTO_FREE char *error = format("%s has no method \"%.200s\"",
                                       object ? "that object" : this_domain.name, name ? name : "");
        send_error(id, RPC_NO_SUCH_METHOD, error);
    }
}

static void obey_stop(struct slice params)
{
    static char *reason;
    if (!reason)
        reason = value_string(value_member(params, "reason"));
    domain_ask_stop(reason ? reason : "stop");
}

static void obey(const struct message *order)
{
    if (value_is(order->method, "call"))
        obey_call(order);
    else if (value_is(order->method, "stop"))
        obey_stop(order->params);
    else if (value_is(order->method, "abandon"))
        call_abandon(value_member(order->params, "id"));
    else if (value_is(order->method, "release"))
        handle_release(value_member(order->params, "handle"));
    else if (load_failure)
        refuse(order->id, load_failure);
    else if (value_is(order->method, "load"))
        obey_load(order->id);
    else if (value_is(order->method, "start"))
        obey_start(order->id);
    else
        send_error(order->id, RPC_NO_SUCH_METHOD, "the runner has no such order");
}

static void obey_nested_call(const struct message *order)
{
    if (nesting == NESTING_OF_CALLS) {
        send_error(order->id, RPC_LIMIT, "calls between apps are nested more than 200 deep");
        return;
    }
    nesting++;
    obey_call(order);
    nesting--;
}

static void take_line(struct slice line, bool waiting)
{
    AUTO_FREE char *error = NULL;
    struct message order;
    if (message_parse(line, &order, &error) || !order.method.bytes)
        return;
    if (!waiting || value_is(order.method, "abandon")) {
        obey(&order);
    } else if (value_is(order.method, "call") && value_member(order.params, "from").bytes) {
        obey_nested_call(&order);
    } else {
        struct postponed_order *later = NEW(struct postponed_order);
        later->line = copy_bytes(line.bytes, line.length);
        TAILQ_INSERT_TAIL(&postponed, later, link);
    }
}

/* False if there was nothing to take. */
static bool take_next(bool waiting)
{
    struct postponed_order *first = TAILQ_FIRST(&postponed);
    if (first && !waiting) {
        TAILQ_REMOVE(&postponed, first, link);
        take_line(slice_of(first->line), false);
        free(first->line);
        free(first);
        return true;
    }
    struct slice line;
    enum line_status status = reader_next(&reader, &line);
    if (status == LINE_READY)
        take_line(line, waiting);
    return status != LINE_NONE;
}

static void await_input(bool with_orders)
{
    struct pollfd watched[] = {
        {.fd = with_orders && !orders_ended ? DOMAIN_ORDERS_FD : -1, .events = POLLIN},
        {.fd = requests_socket(), .events = POLLIN},
        {.fd = this_domain.wake_fd, .events = POLLIN},
    };
    if (poll(watched, COUNT(watched), -1) <= 0)
        return;
    if (watched[0].revents) {
        ssize_t length = reader_fill(&reader, DOMAIN_ORDERS_FD, !start_begun);
        orders_ended = length == 0 || (length < 0 && errno != EINTR);
    }
    if (watched[1].revents)
        requests_collect();
    if (watched[2].revents)
        eventfd_read(this_domain.wake_fd, &(eventfd_t){0});
}

void orders_wait(bool serve)
{
    serve = serve && serving;
    if (!serve || !take_next(true))
        await_input(serve);
}

static void on_terminate(int number)
{
    int cause = errno;
    if (!in_domain_process()) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (!start_begun) {
        _exit(EXIT_SUCCESS);
    } else {
        domain_ask_stop("terminated");
    }
    errno = cause;
}

int orders_serve(const char *load_error)
{
    load_failure = load_error;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_terminate, .sa_flags = SA_RESTART},
              NULL);
    while (!this_domain.stop_reason) {
        if (requests_tell_notification() || take_next(false))
            continue;
        if (orders_ended)
            domain_ask_stop("the supervisor has gone");
        else
            await_input(true);
    }
    serving = false;
    int status = modules_stop(this_domain.stop_reason);
    return failed || load_error ? EXIT_FAILURE : status;
}

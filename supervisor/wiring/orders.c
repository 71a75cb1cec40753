/* What the supervisor asks of a module's domain, and the answers. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "supervisor/loop/kept.h"
#include "supervisor/traffic/ports.h"
#include "supervisor/wiring/clients.h"

enum {
    ID_LOAD = 1,
    ID_START,
};

/* A domain may still answer an earlier supervisor, whose ids must not be given out again. The
 * clock sees to that, as nobody makes ten thousand calls in a millisecond. */
uint64_t next_order_id(void)
{
    static uint64_t last;
    if (!last)
        last = (uint64_t)monotonic_now() * 10000 + ID_START;
    return ++last;
}

/* A domain that had to do without its template has nothing from it. */
static void note_loaded(struct domain_io *io, struct slice answer)
{
    static const char *const names[] = {"version", "shared"};
    struct slice values[COUNT(names)], first_shared = {0};
    value_members(answer, names, values, COUNT(names));
    struct generation_io *generation = generation_io(io->domain->generation);
    free(generation->version);
    generation->version = value_string(values[0]);
    if (!value_next(values[1], &first_shared))
        io->template_pid = 0;
    if (io->template_pid || !generation->loaded) {
        free(generation->loaded);
        generation->loaded = copy_bytes(answer.bytes, answer.length);
    }
}

static void take_step(struct domain_io *io, int64_t id, const struct message *reply)
{
    struct domain *domain = io->domain;
    if (domain->state != (id == ID_LOAD ? DOMAIN_LOADING : DOMAIN_STARTING))
        return;
    if (reply->error.bytes) {
        int code;
        AUTO_FREE char *why = message_error(reply, &code);
        condemn_domain(io, why);
    } else if (io->ended) {
        return;
    } else if (id == ID_LOAD) {
        note_loaded(io, reply->result);
        domain_loaded(domain);
    } else if (io->checks.step == CHECK_NONE) {
        checks_begin(io);
    }
}

static void on_reply(void *context, const struct message *reply)
{
    struct domain_io *io = context;
    int64_t id;
    if (reply->method.bytes || !value_integer(reply->id, &id))
        return;
    if ((id == ID_LOAD || id == ID_START) && takes_steps(io)) {
        take_step(io, id, reply);
        return;
    }
    EACH (order, &io->outstanding) {
        if (order->id == (uint64_t)id) {
            order_cancel(order);
            order->settled(order, reply, true);
            return;
        }
    }
    /* Its caller has gone, so nobody will hold a handle that it brings. */
    AUTO_FREE char *error = NULL;
    handles_answer(io, NULL, reply->result, &error);
}

static const struct peer_callbacks callbacks = {.message = on_reply};

static bool open_pair(int *near, int *far, char **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return FAIL(error, "cannot make a socket for it: %s", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    kept_add(*near = ends[0]);
    *far = ends[1];
    return true;
}

bool orders_open(struct domain_io *io, int far_ends[static 2], char **error)
{
    int near = -1;
    if (!open_pair(&near, &far_ends[0], error))
        return false;
    io->orders = peer_open(near, false, &callbacks, io);
    kept_add(io->far_end = far_ends[0]);
    if (!open_pair(&near, &far_ends[1], error))
        return false;
    io->requests = client_open(near, settings_of(io)->control, io);
    return true;
}

/* What the domain said before it ended still counts. What it had not read, it cannot have run. */
void orders_close(struct domain_io *io)
{
    if (io->requests)
        peer_drain(io->requests->peer);
    if (io->orders)
        peer_drain(io->orders);
    /* Only now, as its last answers may pass on handles that it holds. */
    if (io->requests)
        client_close(take_pointer(&io->requests));
    if (!io->orders)
        return;
    int unread = 0;
    ioctl(io->far_end, FIONREAD, &unread);
    uint64_t sent = peer_sent(io->orders);
    for (struct order *order; (order = TAILQ_LAST(&io->outstanding, orders));) {
        order_cancel(order);
        order->settled(order, NULL, order->end + (uint64_t)unread <= sent);
    }
    handles_end(io);
    peer_close(take_pointer(&io->orders), true);
    kept_close(&io->far_end);
}

static void order_start(struct domain_io *io)
{
    const struct settings *settings = settings_of(io);
    int fds[MOST_LAUNCH_FDS];
    if (settings->listen.count) {
        ports_sockets(app_of(io)->ports, io->domain->generation->slot, settings, fds);
        peer_attach(io->orders, fds, settings->listen.count);
    }
    AUTO_FREE char *params = format("{\"listeners\":%zu}", settings->listen.count);
    add_request(peer_output(io->orders), ID_START, "start", slice_of(params));
}

void order_next_step(struct domain_io *io, const char *why)
{
    if (!takes_steps(io))
        return;
    if (io->domain->state == DOMAIN_LOADING) {
        add_request(peer_output(io->orders), ID_LOAD, "load", slice_of(NULL));
    } else if (io->domain->state == DOMAIN_STARTING) {
        order_start(io);
    } else if (io->domain->state == DOMAIN_STOPPING) {
        AUTO_JSON json_t *params = json_pack("{so}", "reason", json_text(why));
        AUTO_FREE char *text = json_line(params);
        add_request(peer_output(io->orders), 0, "stop", slice_of(text));
    }
}

void order_adopt(struct domain_io *io, struct order *order)
{
    order->io = io;
    TAILQ_INSERT_TAIL(&io->outstanding, order, link);
}

void order_send(struct domain_io *io, struct order *order, struct slice params)
{
    order->id = next_order_id();
    add_request(peer_output(io->orders), order->id, "call", params);
    order->end = peer_queued(io->orders);
    order_adopt(io, order);
}

void order_cancel(struct order *order)
{
    if (order->io)
        TAILQ_REMOVE(&order->io->outstanding, order, link);
    order->io = NULL;
}

void order_abandon(const struct order *order)
{
    if (!order->io)
        return;
    AUTO_FREE char *params = format("{\"id\":%ju}", (uintmax_t)order->id);
    add_request(peer_output(order->io->orders), 0, "abandon", slice_of(params));
}

void orders_save(struct buffer *out, const struct domain_io *io, bool leaving)
{
    open_object(out, "orders");
    add_number_member(out, "fd", peer_fd(io->orders));
    add_number_member(out, "far_end", io->far_end);
    if (leaving)
        peer_save(out, "transit", io->orders);
    if (io->requests)
        client_save(out, "requests", io->requests, leaving);
    add_json_member(out, "handles", io->handles);
    close_object(out);
}

void orders_resume(struct domain_io *io, const json_t *saved)
{
    int fd = (int)integer_member(saved, "fd"), far_end = (int)integer_member(saved, "far_end");
    if (!kept_claim(fd) || !kept_claim(far_end))
        return;
    io->orders = peer_open(fd, false, &callbacks, io);
    io->far_end = far_end;
    io->handles = json_incref(json_object_get(saved, "handles"));
    io->requests = client_resume(json_object_get(saved, "requests"), io);
    const json_t *transit = json_object_get(saved, "transit");
    /* After a kill the last line may be half sent. This ends it, so that the next one is whole. */
    if (transit)
        peer_restore(io->orders, transit);
    else
        buffer_add_string(peer_output(io->orders), "\n");
}

#include "supervisor/calls/orders.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "supervisor/calls/handles.h"
#include "supervisor/loop/kept.h"

/* A domain may still answer an earlier supervisor, whose ids must not be given out again. The
 * clock sees to that, as nobody makes ten thousand calls in a millisecond. */
static uint64_t next_id(void)
{
    static uint64_t last;
    if (!last)
        last = (uint64_t)monotonic_now() * 10000 + ORDER_START;
    return ++last;
}

void order_adopt(struct orders *orders, struct order *order)
{
    order->orders = orders;
    TAILQ_INSERT_TAIL(&orders->outstanding, order, link);
}

void order_send(struct orders *orders, struct order *order, const char *method, struct slice params)
{
    if (order->id != ORDER_LOAD && order->id != ORDER_START)
        order->id = next_id();
    add_request(peer_output(orders->peer), order->id, method, params);
    order->end = peer_queued(orders->peer);
    order_adopt(orders, order);
}

void order_cancel(struct order *order)
{
    if (order->orders)
        TAILQ_REMOVE(&order->orders->outstanding, order, link);
    order->orders = NULL;
}

void order_abandon(const struct order *order)
{
    if (!order->orders)
        return;
    AUTO_BUFFER struct buffer params = new_object();
    add_id_member(&params, "id", order->id);
    add_request(peer_output(order->orders->peer), 0, "abandon", slice_of(finish_object(&params)));
}

bool orders_settle(struct orders *orders, const struct message *reply)
{
    int64_t id;
    if (!value_integer(reply->id, &id))
        return false;
    EACH (order, &orders->outstanding) {
        if (order->id == (uint64_t)id) {
            order_cancel(order);
            order->settled(order->context, reply, true);
            return true;
        }
    }
    return false;
}

void orders_end(struct orders *orders, uint64_t unread)
{
    for (struct order *order; (order = TAILQ_LAST(&orders->outstanding, order_list));) {
        order_cancel(order);
        order->settled(order->context, NULL, order->end + unread <= peer_sent(orders->peer));
    }
}

static void on_reply(void *context, const struct message *reply)
{
    struct domain *domain = context;
    if (reply->method.bytes || orders_settle(domain->world->orders, reply))
        return;
    /* Its caller has gone, so nobody will hold a handle that it brings. */
    AUTO_FREE char *error = NULL;
    handles_answer(domain, NULL, reply->result, &error);
}

static struct orders *new_orders(struct domain *domain, int fd, int far_end)
{
    static const struct peer_callbacks callbacks = {.message = on_reply};
    struct orders *orders = domain->world->orders = NEW(struct orders);
    orders->peer = peer_open(fd, false, &callbacks, domain);
    orders->far_end = far_end;
    TAILQ_INIT(&orders->outstanding);
    return orders;
}

static bool open_pair(int *near, int *far, struct failure *failure)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return FAIL_ERRNO(failure, "cannot make a socket for it");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    kept_add(*near = ends[0]);
    *far = ends[1];
    return true;
}

bool orders_open(struct domain *domain, int far_ends[static 2], struct failure *failure)
{
    int near = -1;
    if (!open_pair(&near, &far_ends[0], failure))
        return false;
    kept_add(far_ends[0]);
    new_orders(domain, near, far_ends[0]);
    if (!open_pair(&near, &far_ends[1], failure))
        return false;
    domain->world->requests = client_open(near, settings_of(domain)->control, domain);
    return true;
}

/* What the domain said before it ended still counts. What it had not read, it cannot have run. */
void orders_close(struct domain *domain)
{
    struct domain_world *world = domain->world;
    struct orders *orders = world->orders;
    if (!orders)
        return;
    if (world->requests)
        peer_drain(world->requests->peer);
    peer_drain(orders->peer);
    /* Only now, as its last answers may pass on handles that it holds. */
    if (world->requests)
        client_close(take_pointer(&world->requests));
    int unread = 0;
    ioctl(orders->far_end, FIONREAD, &unread);
    orders_end(orders, (uint64_t)unread);
    handles_end(domain);
    peer_close(orders->peer, true);
    kept_close(&orders->far_end);
    free(take_pointer(&world->orders));
}

void orders_save(struct buffer *out, const struct domain *domain, bool leaving)
{
    const struct domain_world *world = domain->world;
    open_object(out, "orders");
    add_number_member(out, "fd", peer_fd(world->orders->peer));
    add_number_member(out, "far_end", world->orders->far_end);
    if (leaving)
        peer_save(out, "transit", world->orders->peer);
    if (world->requests)
        client_save(out, "requests", world->requests, leaving);
    add_json_member(out, "handles", world->handles);
    close_object(out);
}

void orders_resume(struct domain *domain, const json_t *saved)
{
    int fd = (int)integer_member(saved, "fd"), far_end = (int)integer_member(saved, "far_end");
    if (!kept_claim(fd) || !kept_claim(far_end))
        return;
    struct peer *peer = new_orders(domain, fd, far_end)->peer;
    domain->world->handles = json_incref(json_object_get(saved, "handles"));
    domain->world->requests = client_resume(json_object_get(saved, "requests"), domain);
    const json_t *transit = json_object_get(saved, "transit");
    /* After a kill the last line may be half sent. This ends it, so that the next one is whole. */
    if (transit)
        peer_restore(peer, transit);
    else
        buffer_add_string(peer_output(peer), "\n");
}

/* Whether a slot has clients: waiting, connected, or newly come. */
#include <poll.h>

#include "supervisor/traffic/slots.h"

/* In any later state the app has had its last word, and the kernel delivers it unaided. */
#define OPEN_STATES (STATE(SYN_RECV) | STATE(ESTABLISHED) | STATE(CLOSE_WAIT))

static size_t count_of(const struct buffer *list)
{
    return list->length / sizeof(struct tcp_socket);
}

static struct tcp_socket *sockets_of(const struct buffer *list)
{
    return (struct tcp_socket *)list->bytes;
}

static int by_cookie(const void *a, const void *b)
{
    uint64_t first = tcp_socket_cookie(a), second = tcp_socket_cookie(b);
    return (first > second) - (first < second);
}

static bool is_client(const struct pool *pool, const struct tcp_socket *socket)
{
    union inet_address peer = tcp_socket_peer(socket);
    EACH (connection, &pool->probes)
        if (inet_same_host(&connection->source, &peer) &&
            inet_port(&connection->source) == inet_port(&peer))
            return false;
    return true;
}

/* With `only_handshakes`, just those that are not yet in an accept queue. */
static void add_connections(struct connection_set *set, const struct pool *pool,
                            bool only_handshakes)
{
    const struct endpoint *endpoint = &pool->endpoint;
    AUTO_BUFFER struct buffer found = {0};
    if (!diag_list(endpoint->inet.any.sa_family, inet_port(&endpoint->inet),
                   only_handshakes ? STATE(SYN_RECV) : OPEN_STATES, &found))
        set->incomplete = true;
    for (size_t i = 0; i < count_of(&found); i++) {
        const struct tcp_socket *socket = &sockets_of(&found)[i];
        union inet_address local = tcp_socket_local(socket);
        if (!endpoint_rank(endpoint, &local) || !is_client(pool, socket))
            continue;
        buffer_add(&set->all, socket, sizeof *socket);
        if (socket->state == TCP_SYN_RECV)
            buffer_add(&set->handshakes, socket, sizeof *socket);
    }
    if (set->all.length)
        qsort(set->all.bytes, count_of(&set->all), sizeof(struct tcp_socket), by_cookie);
}

static void subtract(struct buffer *list, const struct buffer *sorted)
{
    if (!sorted->length)
        return;
    size_t kept = 0;
    struct tcp_socket *sockets = sockets_of(list);
    for (size_t i = 0; i < count_of(list); i++)
        if (!bsearch(&sockets[i], sorted->bytes, count_of(sorted), sizeof *sockets, by_cookie))
            sockets[kept++] = sockets[i];
    list->length = kept * sizeof *sockets;
}

/* Stops at the first that is still there, so each is looked up about once however often this is
 * asked. */
static bool any_left(struct buffer *list, unsigned states)
{
    while (list->length && !(diag_state(&sockets_of(list)[count_of(list) - 1]) & states))
        list->length -= sizeof(struct tcp_socket);
    return list->length > 0;
}

void connections_free(struct connection_set *set)
{
    buffer_free(&set->handshakes);
    buffer_free(&set->all);
    set->incomplete = false;
}

void ports_list_connections(const struct ports *ports, int slot, bool only_handshakes,
                            struct connection_set *set)
{
    EACH (pool, &ports->pools)
        if (!pool->path && pool->uses[slot] != UNUSED)
            add_connections(set, pool, only_handshakes);
}

static void list_own_connections(const struct ports *ports, int slot, bool only_handshakes,
                                 struct connection_set *set)
{
    ports_list_connections(ports, slot, only_handshakes, set);
    for (int other = 0; other < SLOTS; other++) {
        if (other == slot)
            continue;
        subtract(&set->handshakes, &ports->slots[other].connections.all);
        subtract(&set->all, &ports->slots[other].connections.all);
    }
}

void ports_note_connections(struct ports *ports, int slot)
{
    connections_free(&ports->slots[slot].connections);
    list_own_connections(ports, slot, false, &ports->slots[slot].connections);
}

/* The front's connections come and go, so each question about them needs a listing of its own. */
static bool has_tcp_connections(struct ports *ports, int slot, bool only_handshakes)
{
    __attribute__((cleanup(connections_free))) struct connection_set now = {0};
    bool receiving = slot == ports->front && !ports->paused;
    if (receiving)
        list_own_connections(ports, slot, only_handshakes, &now);
    struct connection_set *set = receiving ? &now : &ports->slots[slot].connections;
    return only_handshakes ? any_left(&set->handshakes, STATE(SYN_RECV))
                           : set->incomplete || any_left(&set->all, OPEN_STATES);
}

static bool has_queue(const struct pool *pool, int slot)
{
    return pool->uses[slot] != UNUSED && poll_now(pool_socket(pool, slot), POLLIN) == POLLIN;
}

static bool any_queue(const struct ports *ports, int slot)
{
    EACH (pool, &ports->pools)
        if (has_queue(pool, slot))
            return true;
    return false;
}

bool ports_queued(struct ports *ports, int slot)
{
    if (slot == NO_SLOT)
        slot = ports->front;
    /* The queue comes last too, since a handshake that is over is in it. */
    return slot != NO_SLOT && (any_queue(ports, slot) || has_tcp_connections(ports, slot, true) ||
                               any_queue(ports, slot));
}

bool ports_connected(struct ports *ports, int slot)
{
    if (slot == NO_SLOT)
        slot = ports->front;
    if (slot == NO_SLOT)
        return false;
    EACH (pool, &ports->pools)
        if (pool->path && pool->uses[slot] != UNUSED &&
            diag_unix_connected(pool_socket(pool, slot)))
            return true;
    return has_tcp_connections(ports, slot, false);
}

void ports_listen_for_client(struct ports *ports)
{
    ports->wants_client = true;
    ports_settle(ports);
    EACH (pool, &ports->pools)
        pool->arrival.fired |= ports->front != NO_SLOT && has_queue(pool, ports->front);
}

/* Whether a slot has clients: waiting, connected, or newly come. */
#include <poll.h>

#include "supervisor/traffic/slots.h"

static bool is_client(const void *context, const struct tcp_socket *socket)
{
    const struct pool *pool = context;
    union inet_address peer = tcp_socket_peer(socket);
    EACH (knock, &pool->knocks)
        if (inet_same_host(&knock->source, &peer) && inet_port(&knock->source) == inet_port(&peer))
            return false;
    return true;
}

void ports_count_connections(const struct ports *ports, int slot, bool only_handshakes,
                             struct census *census)
{
    EACH (pool, &ports->pools)
        if (!pool->path && pool->uses[slot] != UNUSED)
            census_take(census, &pool->endpoint, only_handshakes, is_client, pool);
}

static void count_own_connections(const struct ports *ports, int slot, bool only_handshakes,
                                  struct census *census)
{
    ports_count_connections(ports, slot, only_handshakes, census);
    for (int other = 0; other < SLOTS; other++)
        if (other != slot)
            census_subtract(census, &ports->slots[other].census);
}

void ports_take_census(struct ports *ports, int slot)
{
    census_free(&ports->slots[slot].census);
    count_own_connections(ports, slot, false, &ports->slots[slot].census);
}

/* The front's connections come and go, so each question about them needs a census of its own. */
static bool is_receiving(const struct ports *ports, int slot)
{
    return slot == ports->front && !ports->paused;
}

static bool has_handshakes(struct ports *ports, int slot)
{
    if (!is_receiving(ports, slot))
        return census_has_handshakes(&ports->slots[slot].census);
    __attribute__((cleanup(census_free))) struct census now = {0};
    count_own_connections(ports, slot, true, &now);
    return census_has_handshakes(&now);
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
    return slot != NO_SLOT &&
           (any_queue(ports, slot) || has_handshakes(ports, slot) || any_queue(ports, slot));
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
    if (!is_receiving(ports, slot))
        return census_has_connections(&ports->slots[slot].census);
    __attribute__((cleanup(census_free))) struct census now = {0};
    count_own_connections(ports, slot, false, &now);
    return census_has_connections(&now);
}

void ports_listen_for_client(struct ports *ports)
{
    ports->wants_client = true;
    ports_settle(ports);
    EACH (pool, &ports->pools)
        pool->bell.rung |= ports->front != NO_SLOT && has_queue(pool, ports->front);
}

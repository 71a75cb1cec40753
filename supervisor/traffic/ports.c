/* Who has which slot, and which is the front. */
#include <sys/ioctl.h>

#include "supervisor/traffic/slots.h"

#define MEND_AGAIN SECOND
#define SEARCH_AGAIN ((millis)1)

static bool serves_front(const struct ports *ports, const struct pool *pool)
{
    return ports->front != NO_SLOT && pool->uses[ports->front] != UNUSED;
}

int ports_target(const struct ports *ports, const struct pool *pool)
{
    return serves_front(ports, pool) && (pool->path || !ports->paused) ? ports->front : NO_SLOT;
}

static void steer(struct ports *ports)
{
    EACH (pool, &ports->pools) {
        pool_steer(pool, ports_target(ports, pool));
        if (ports->wants_client && serves_front(ports, pool))
            connect_signal_arm(&pool->arrival, pool_socket(pool, ports->front), ports->owner_event);
        else
            connect_signal_disarm(&pool->arrival);
    }
}

void ports_settle(struct ports *ports)
{
    steer(ports);
    ports->unsaved = true;
    event_active(ports->owner_event, EV_TIMEOUT, 0);
}

static bool take_client(struct ports *ports)
{
    bool fired = false;
    EACH (pool, &ports->pools) {
        fired |= pool->arrival.fired;
        pool->arrival.fired = false;
    }
    return fired && ports->wants_client;
}

static bool is_searching(const struct ports *ports)
{
    EACH (pool, &ports->pools)
        if (pool->search.connection.fd >= 0)
            return true;
    return false;
}

/* Not before a search is over, as the owner will want to lend sockets. */
static int take_shut_down_slot(struct ports *ports)
{
    if (is_searching(ports))
        return NO_SLOT;
    unsigned shut_down = 0;
    EACH (pool, &ports->pools)
        shut_down |= pool->shut_down;
    for (int slot = 0; slot < SLOTS; slot++) {
        EACH (pool, &ports->pools)
            pool->shut_down &= ~(1U << slot);
        if (shut_down & 1U << slot && ports->slots[slot].loans)
            return slot;
    }
    return NO_SLOT;
}

static void mend_damaged(struct ports *ports)
{
    bool damaged = false;
    EACH (pool, &ports->pools) {
        ports->unsaved |= pool->misplaced != 0; /* a successor has to finish the search */
        if (pool->damaged)
            pool_mend(pool);
        damaged |= pool->damaged;
    }
    if (!damaged)
        return;
    event_del(ports->owner_event); /* which a failed mend has just activated */
    loop_set(ports->owner_event, is_searching(ports) ? SEARCH_AGAIN : MEND_AGAIN);
}

/* One callback at a time, and last, since it may free the ports. */
ON_EVENT(deliver, context)
{
    struct ports *ports = context;
    int shut_down;
    if (take_client(ports)) {
        ports->wants_client = false;
        ports_settle(ports);
        ports->callbacks.client(ports->app);
    } else if ((shut_down = take_shut_down_slot(ports)) != NO_SLOT) {
        ports_settle(ports);
        ports->callbacks.shut_down(ports->app, shut_down);
    } else {
        mend_damaged(ports);
        steer(ports);
        bool unsaved = ports->unsaved;
        ports->unsaved = false;
        if (unsaved)
            ports->callbacks.changed(ports->app);
    }
}

struct ports *ports_new(const struct ports_callbacks *callbacks, struct app *app)
{
    struct ports *ports = NEW(struct ports);
    ports->callbacks = *callbacks;
    ports->app = app;
    ports->owner_event = loop_timer(deliver, ports);
    ports->front = NO_SLOT;
    TAILQ_INIT(&ports->pools);
    return ports;
}

void ports_free(struct ports *ports)
{
    if (!ports)
        return;
    EACH_SAFELY (pool, &ports->pools)
        pool_close(pool);
    for (int slot = 0; slot < SLOTS; slot++)
        connections_free(&ports->slots[slot].connections);
    loop_forget(&ports->owner_event);
    free(ports);
}

static void renew(struct ports *ports, int slot)
{
    EACH_SAFELY (pool, &ports->pools)
        if (pool->uses[slot] != UNUSED)
            pool_release(pool, slot);
    ports->slots[slot].had_clients = false;
    connections_free(&ports->slots[slot].connections);
}

static void drop_left_overs(struct ports *ports, int slot)
{
    EACH_SAFELY (pool, &ports->pools)
        if (pool->uses[slot] == LEFT_OVER)
            pool_release(pool, slot);
}

static bool is_free(const struct ports *ports, int slot)
{
    return slot != ports->front && !ports->slots[slot].loans;
}

static bool has_backlog(const struct ports *ports, int slot)
{
    return is_free(ports, slot) && ports->slots[slot].had_clients;
}

static void renew_unless_needed(struct ports *ports, int slot)
{
    if (is_free(ports, slot) && !(has_backlog(ports, slot) && ports_queued(ports, slot)))
        renew(ports, slot);
}

/* A backlog of clients gives way only when there is no other slot. */
static int fresh_slot(struct ports *ports, struct failure *failure)
{
    int found = NO_SLOT;
    for (int slot = SLOTS - 1; slot >= 0; slot--)
        if (is_free(ports, slot) && (found == NO_SLOT || !has_backlog(ports, slot)))
            found = slot;
    if (found == NO_SLOT)
        failure_set(failure, 0, "too many generations hold the app's sockets");
    else
        renew(ports, found);
    return found;
}

static bool assign(struct ports *ports, int slot, const struct settings *settings,
                   const struct socket_owner *owner, struct failure *failure)
{
    bool assigned = addresses_assign(ports, slot, settings, owner, failure);
    if (!assigned)
        renew_unless_needed(ports, slot);
    ports_settle(ports);
    return assigned;
}

static void make_front(struct ports *ports, int slot)
{
    ports->front = slot;
    ports->paused = false;
    if (slot != NO_SLOT) {
        ports->slots[slot].had_clients = true;
        connections_free(&ports->slots[slot].connections);
    }
    ports_settle(ports);
}

bool ports_open(struct ports *ports, const struct settings *settings, struct socket_owner owner,
                struct failure *failure)
{
    if (ports->front != NO_SLOT && ports->slots[ports->front].loans)
        return true;
    int slot = ports_lend(ports, settings, owner, true, failure);
    if (slot == NO_SLOT)
        return false;
    drop_left_overs(ports, slot);
    ports_give_back(ports, slot);
    return true;
}

/* Whether a socket blocks is shared with everyone who ever had it. */
static void start_loan(struct ports *ports, int slot)
{
    if (ports->slots[slot].loans++)
        return;
    EACH (pool, &ports->pools)
        if (pool->uses[slot] != UNUSED)
            ioctl(pool_socket(pool, slot), FIONBIO, &(int){0});
}

int ports_lend(struct ports *ports, const struct settings *settings, struct socket_owner owner,
               bool take_front, struct failure *failure)
{
    ports->owner = owner.uid;
    int slot = take_front && ports->front != NO_SLOT ? ports->front : fresh_slot(ports, failure);
    if (slot == NO_SLOT || !assign(ports, slot, settings, &owner, failure))
        return NO_SLOT;
    start_loan(ports, slot);
    if (take_front && ports->front == NO_SLOT)
        make_front(ports, slot);
    return slot;
}

void ports_give_back(struct ports *ports, int slot)
{
    if (slot == NO_SLOT || !ports->slots[slot].loans)
        return;
    ports->slots[slot].loans--;
    renew_unless_needed(ports, slot);
    ports_settle(ports);
}

int ports_lend_backlog(struct ports *ports, const struct settings *settings)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        if (!has_backlog(ports, slot))
            continue;
        AUTO_FAILURE struct failure failure = {0};
        if (ports_queued(ports, slot) && assign(ports, slot, settings, NULL, &failure)) {
            drop_left_overs(ports, slot); /* nobody would accept there */
            start_loan(ports, slot);
            return slot;
        }
        renew(ports, slot);
        ports_settle(ports);
    }
    return NO_SLOT;
}

void ports_drop_backlog(struct ports *ports)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        if (has_backlog(ports, slot)) {
            renew(ports, slot);
            ports_settle(ports);
        }
    }
}

void ports_switch(struct ports *ports, int slot)
{
    int old = ports->front;
    bool counted = ports->paused;
    make_front(ports, slot);
    if (slot != NO_SLOT)
        drop_left_overs(ports, slot);
    if (old == NO_SLOT || old == slot)
        return;
    if (slot == NO_SLOT)
        ports->slots[old].had_clients = false;
    if (!counted)
        ports_note_connections(ports, old);
    renew_unless_needed(ports, old);
}

/* A Unix client cannot be told to try again, so it is sent to wait in sockets that nobody has. */
static bool park_clients(struct ports *ports, const struct settings *settings)
{
    /* A candidate may have left the pool with other permissions than the front's. */
    EACH (pool, &ports->pools)
        if (pool->path && serves_front(ports, pool))
            path_copy_permissions(pool, ports->front);
    AUTO_FAILURE struct failure failure = {0};
    int slot = fresh_slot(ports, &failure);
    if (slot == NO_SLOT || !assign(ports, slot, settings, NULL, &failure))
        return false;
    ports_switch(ports, slot);
    return true;
}

void ports_pause(struct ports *ports, const struct settings *settings)
{
    if ((listens_on_a_path(settings) && park_clients(ports, settings)) || ports->paused ||
        ports->front == NO_SLOT)
        return;
    ports->paused = true;
    ports_settle(ports);
    ports_note_connections(ports, ports->front);
}

int ports_unpause(struct ports *ports, int slot, const struct settings *settings)
{
    AUTO_FAILURE struct failure failure = {0};
    if (slot != NO_SLOT && slot != ports->front && ports->front != NO_SLOT &&
        assign(ports, ports->front, settings, NULL, &failure)) {
        start_loan(ports, ports->front);
        ports_give_back(ports, slot);
        slot = ports->front;
    }
    ports_switch(ports, slot == NO_SLOT ? ports->front : slot);
    return slot;
}

int ports_front(const struct ports *ports)
{
    return ports->front;
}

void ports_sockets(struct ports *ports, int slot, const struct settings *settings, int *fds)
{
    for (size_t index = 0; index < settings->listen.count; index++) {
        struct listen_entry entry = listen_entry(settings, index);
        struct pool *pool = addresses_find(ports, slot, &entry);
        if (pool)
            pool_mend(pool);
        fds[index] = pool ? pool_socket(pool, slot) : -1;
    }
}

#include "supervisor/traffic/pool.h"

#include <poll.h>

#include "supervisor/loop/kept.h"

bool is_listening(int fd)
{
    return fd >= 0 && !poll_now(fd, POLLRDHUP);
}

bool listen_fully(int fd)
{
    return listen(fd, INT_MAX) == 0;
}

void keep_as(int *number, int fd)
{
    if (*number < 0) {
        kept_add(*number = fd);
        return;
    }
    kept_replace(*number, fd);
    close(fd);
}

int pool_socket(const struct pool *pool, int slot)
{
    return pool->members[slot + 1];
}

ON_EVENT(hung_up, pool)
{
    pool_mend(pool);
}

/* A listener is never writable, so these wake only when one is shut down. */
static void watch_slots(struct pool *pool)
{
    for (int slot = 0; slot < SLOTS; slot++) {
        int fd = pool_socket(pool, slot);
        if (pool->uses[slot] == UNUSED || fd < 0 || pool->damaged)
            loop_forget(&pool->watches[slot]);
        else if (!pool->watches[slot])
            pool->watches[slot] = loop_watch(fd, EV_WRITE | EV_CLOSED, hung_up, pool);
    }
}

static void stop_watching(struct pool *pool, int member_index)
{
    if (member_index != SINK && member_index != SPARE)
        loop_forget(&pool->watches[member_index - 1]);
    if (pool->arrival.fd == pool->members[member_index])
        connect_signal_disarm(&pool->arrival);
}

void pool_set_member(struct pool *pool, int member_index, int fd)
{
    stop_watching(pool, member_index);
    keep_as(&pool->members[member_index], fd);
}

/* Apps and the keeper hold copies, so a close alone would leave it listening. */
static void drop_member(struct pool *pool, int member_index)
{
    if (pool->members[member_index] < 0)
        return;
    stop_watching(pool, member_index);
    shutdown(pool->members[member_index], SHUT_RDWR);
    kept_close(&pool->members[member_index]);
}

static struct pool *new_pool(struct pools *siblings, struct event *owner_event)
{
    struct pool *pool = NEW(struct pool);
    *pool = (struct pool){.siblings = siblings,
                          .owner_event = owner_event,
                          .target = NO_SLOT,
                          .directory = -1,
                          .link_watch = -1,
                          .search.connection.fd = -1};
    for (int member_index = 0; member_index < MEMBERS; member_index++)
        pool->members[member_index] = -1;
    TAILQ_INIT(&pool->probes);
    TAILQ_INSERT_TAIL(siblings, pool, link);
    return pool;
}

struct pool *pool_open(struct pools *siblings, struct event *owner_event, const char *path,
                       const struct endpoint *endpoint, struct failure *failure)
{
    struct pool *pool = new_pool(siblings, owner_event);
    pool->path = copy_string(path);
    pool->endpoint = *endpoint;
    if (path ? path_open(pool, failure) : group_open(pool, failure))
        return pool;
    pool_close(pool);
    return NULL;
}

void pool_close(struct pool *pool)
{
    if (pool->path)
        path_close(pool);
    probe_connection_end(&pool->search.connection);
    EACH (connection, &pool->probes)
        connection->pool = NULL;
    for (int member_index = MEMBERS - 1; member_index >= 0; member_index--)
        drop_member(pool, member_index);
    TAILQ_REMOVE(pool->siblings, pool, link);
    free(pool->path);
    free(pool);
}

void pool_mend(struct pool *pool)
{
    pool->damaged = !(pool->path ? path_mend(pool) : group_mend(pool));
    watch_slots(pool);
    if (pool->damaged || pool->shut_down)
        event_active(pool->owner_event, EV_TIMEOUT, 0);
}

bool pool_serve(struct pool *pool, int slot, struct failure *failure)
{
    pool_mend(pool);
    if (pool->path && !path_serve(pool, slot, failure))
        return false;
    pool->uses[slot] = SERVED;
    watch_slots(pool);
    return true;
}

unsigned pool_slots_in_use(const struct pool *pool)
{
    unsigned used = 0;
    for (int slot = 0; slot < SLOTS; slot++)
        if (pool->uses[slot] != UNUSED)
            used |= 1U << slot;
    return used;
}

void pool_release(struct pool *pool, int slot)
{
    pool->uses[slot] = UNUSED;
    pool->shut_down &= ~(1U << slot);
    if (!pool_slots_in_use(pool)) {
        pool_close(pool);
        return;
    }
    if (pool->target == slot)
        pool_steer(pool, NO_SLOT);
    if (pool->path) {
        path_release(pool, slot);
        drop_member(pool, slot + 1);
    } else {
        pool_mend(pool);
        group_renew(pool, slot + 1);
    }
    pool_mend(pool);
}

void pool_steer(struct pool *pool, int slot)
{
    if (pool->target == slot)
        return;
    pool->target = slot;
    if (slot != NO_SLOT && is_listening(pool_socket(pool, slot)))
        listen_fully(pool_socket(pool, slot));
    if (!(pool->path ? path_publish(pool) : group_steer(pool))) {
        pool->damaged = true;
        event_active(pool->owner_event, EV_TIMEOUT, 0);
    }
}

bool probe_connection_start(struct probe_connection *connection, struct pool *pool, int slot,
                            struct failure *failure)
{
    *connection = (struct probe_connection){.member_index = slot + 1, .fd = -1};
    if (!(pool->path ? path_connect(pool, connection, failure)
                     : group_connect(pool, connection, failure)))
        return false;
    connect_signal_skip(&pool->arrival, pool_socket(pool, slot));
    return true;
}

void probe_connection_end(struct probe_connection *connection)
{
    if (connection->pool)
        group_disconnect(connection);
    close_at(&connection->fd);
}

void pool_save(struct buffer *out, const struct pool *pool)
{
    open_object(out, NULL);
    open_array(out, "members");
    for (int member_index = 0; member_index < MEMBERS; member_index++)
        add_number_member(out, NULL, pool->members[member_index]);
    close_array(out);
    open_array(out, "uses");
    for (int slot = 0; slot < SLOTS; slot++)
        add_number_member(out, NULL, pool->uses[slot]);
    close_array(out);
    if (pool->misplaced)
        add_number_member(out, "misplaced", pool->misplaced);
    if (pool->shut_down)
        add_number_member(out, "shut_down", pool->shut_down);
    if (pool->path) {
        add_bytes_member(out, "path", pool->path);
        add_number_member(out, "directory", pool->directory);
        add_number_member(out, "owner", pool->permissions.owner);
        add_number_member(out, "group", pool->permissions.group);
        add_number_member(out, "mode", pool->permissions.mode);
    } else {
        AUTO_FREE char *address = inet_text(&pool->endpoint.inet);
        add_text_member(out, "address", address);
        add_flag_member(out, "dual", pool->endpoint.dual);
    }
    close_object(out);
}

static int claim(const json_t *number)
{
    int fd = json_is_integer(number) ? (int)json_integer_value(number) : -1;
    return fd >= 0 && kept_claim(fd) ? fd : -1;
}

void pool_resume(struct pools *siblings, struct event *owner_event, const json_t *saved)
{
    struct pool *pool = new_pool(siblings, owner_event);
    for (size_t member_index = 0; member_index < MEMBERS; member_index++)
        pool->members[member_index] =
            claim(json_array_get(json_object_get(saved, "members"), member_index));
    for (size_t slot = 0; slot < SLOTS; slot++)
        pool->uses[slot] =
            (enum use)json_integer_value(json_array_get(json_object_get(saved, "uses"), slot));
    pool->misplaced = (unsigned)integer_member(saved, "misplaced");
    pool->shut_down = (unsigned)integer_member(saved, "shut_down");

    pool->path = json_bytes_value(json_object_get(saved, "path"));
    pool->directory = claim(json_object_get(saved, "directory"));
    pool->permissions = (struct socket_permissions){(uid_t)integer_member(saved, "owner"),
                                                    (gid_t)integer_member(saved, "group"),
                                                    (mode_t)integer_member(saved, "mode")};
    if (pool->path)
        return;
    const char *text = string_member(saved, "address");
    struct address address;
    AUTO_FREE char *error = NULL;
    if (text && address_parse(text, &address, &error))
        pool->endpoint = (struct endpoint){address.inet, flag_member(saved, "dual")};
    else
        pool_close(pool);
}

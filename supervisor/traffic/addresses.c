
#include "supervisor/traffic/slots.h"

enum {
    MOST_HOSTS = 32 /* of one port: a program must not be able to use up molt's descriptors */
};

static struct address parsed(const char *text)
{
    struct address address;
    AUTO_FREE char *error = NULL;
    if (!address_parse(text, &address, &error))
        abort();
    return address;
}

static bool lists_ipv4(const struct settings *settings, unsigned port)
{
    EACH_STRING (text, &settings->listen) {
        struct address address = parsed(text);
        if (!address.path && address.port == port && address.inet.any.sa_family == AF_INET)
            return true;
    }
    return false;
}

struct listen_entry listen_entry(const struct settings *settings, size_t index)
{
    struct listen_entry entry = {.text = settings->listen.items[index]};
    entry.address = parsed(entry.text);
    if (entry.address.path)
        return entry;
    union inet_address inet = inet_unmapped(entry.address.inet);
    bool dual = inet.any.sa_family == AF_INET6 && inet_is_wildcard(&inet) &&
                !lists_ipv4(settings, entry.address.port);
    entry.endpoint = (struct endpoint){inet, dual};
    /* On demand, the first client waits in a socket that is older than the program. */
    entry.flexible = (entry.address.bare || dual) && settings->sockets == SOCKETS_BIND &&
                     settings->start != START_ON_DEMAND;
    return entry;
}

static bool fits(const struct pool *pool, const struct listen_entry *entry)
{
    if (pool->path || entry->address.path)
        return same_string(pool->path, entry->address.path);
    if (!entry->flexible)
        return endpoint_equal(&pool->endpoint, &entry->endpoint);
    return inet_port(&pool->endpoint.inet) == entry->address.port &&
           (entry->address.bare || inet_is_wildcard(&pool->endpoint.inet));
}

static struct pool *find_pool(const struct ports *ports, const struct listen_entry *entry)
{
    EACH (pool, &ports->pools)
        if (fits(pool, entry))
            return pool;
    return NULL;
}

struct pool *addresses_find(const struct ports *ports, int slot, const struct listen_entry *entry)
{
    struct pool *best = NULL;
    EACH (pool, &ports->pools)
        if (pool->uses[slot] > (best ? best->uses[slot] : UNUSED) && fits(pool, entry))
            best = pool;
    return best;
}

/* Finds or opens the entry's pool. With no `permissions`, it keeps those that it has. */
static struct pool *serve(struct ports *ports, int slot, const struct listen_entry *entry,
                          const struct socket_permissions *permissions, struct failure *failure)
{
    struct pool *pool = find_pool(ports, entry);
    if (!pool && !(pool = pool_open(&ports->pools, ports->owner_event, entry->address.path,
                                    &entry->endpoint, failure)))
        return NULL;
    if (permissions)
        pool->permissions = *permissions;
    if (pool_serve(pool, slot, failure))
        return pool;
    if (pool->uses[slot] == UNUSED)
        pool_release(pool, slot);
    return NULL;
}

/* What the slot has on the port stays, with its clients, until the program shows what it wants. */
static bool await_bind(struct ports *ports, int slot, const struct listen_entry *entry,
                       struct failure *failure)
{
    EACH (pool, &ports->pools)
        if (pool->uses[slot] != UNUSED && fits(pool, entry))
            pool->uses[slot] = AWAITED;
    struct endpoint narrowest = {.inet.v4 = {.sin_family = AF_INET,
                                             .sin_port = htons((uint16_t)entry->address.port),
                                             .sin_addr = {htonl(INADDR_LOOPBACK)}}};
    return find_pool(ports, entry) || group_is_free(&ports->pools, &narrowest, failure);
}

static bool assign(struct ports *ports, int slot, const struct settings *settings,
                   const struct socket_owner *owner, const struct listen_entry *entry,
                   struct failure *failure)
{
    if (entry->flexible)
        return await_bind(ports, slot, entry, failure);
    struct socket_permissions permissions = {geteuid() == 0 ? ports->owner : (uid_t)-1,
                                             owner ? owner->group : (gid_t)-1,
                                             (mode_t)settings->socket_mode};
    bool keeps_its_own = !owner && find_pool(ports, entry);
    return serve(ports, slot, entry, keeps_its_own ? NULL : &permissions, failure) != NULL;
}

static bool is_listed(const struct pool *pool, const struct settings *settings)
{
    for (size_t index = 0; index < settings->listen.count; index++) {
        struct listen_entry entry = listen_entry(settings, index);
        if (fits(pool, &entry))
            return true;
    }
    return false;
}

bool addresses_assign(struct ports *ports, int slot, const struct settings *settings,
                      const struct socket_owner *owner, struct failure *failure)
{
    for (size_t index = 0; index < settings->listen.count; index++) {
        struct listen_entry entry = listen_entry(settings, index);
        if (!assign(ports, slot, settings, owner, &entry, failure))
            return false;
    }
    EACH (pool, &ports->pools)
        if (pool->uses[slot] != UNUSED && !is_listed(pool, settings))
            pool->uses[slot] = LEFT_OVER;
    return true;
}

static bool has_room_for(const struct ports *ports, const struct endpoint *endpoint,
                         struct failure *failure)
{
    unsigned port = inet_port(&endpoint->inet), others = 0;
    EACH (pool, &ports->pools)
        others +=
            inet_port(&pool->endpoint.inet) == port && !endpoint_equal(&pool->endpoint, endpoint);
    return others < MOST_HOSTS ||
           FAIL_BECAUSE(failure, 0, "it binds port %u on more than %d addresses", port, MOST_HOSTS);
}

struct pool *addresses_bind(struct ports *ports, int slot, const struct endpoint *endpoint,
                            struct failure *failure)
{
    if (!has_room_for(ports, endpoint, failure))
        return NULL;
    struct pool *bound =
        serve(ports, slot, &(struct listen_entry){.endpoint = *endpoint}, NULL, failure);
    if (!bound)
        return NULL;
    EACH (pool, &ports->pools)
        if (pool->uses[slot] == AWAITED &&
            inet_port(&pool->endpoint.inet) == inet_port(&endpoint->inet))
            pool->uses[slot] = LEFT_OVER;
    ports_settle(ports);
    return bound;
}

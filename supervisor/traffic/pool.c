#include "supervisor/traffic/pool.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "supervisor/loop/kept.h"
#include "supervisor/traffic/group.h"
#include "supervisor/traffic/path.h"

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
        *number = fd;
    } else {
        dup3(fd, *number, O_CLOEXEC);
        close(fd);
    }
    kept_add(*number);
}

int pool_socket(const struct pool *pool, int slot)
{
    return pool->members[slot + 1];
}

static void hung_up(evutil_socket_t fd, short what, void *pool)
{
    (void)fd, (void)what;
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

static void stop_watching(struct pool *pool, int place)
{
    if (place != SINK && place != SPARE)
        loop_forget(&pool->watches[place - 1]);
    if (pool->bell.fd == pool->members[place])
        doorbell_disarm(&pool->bell);
}

void pool_place(struct pool *pool, int place, int fd)
{
    stop_watching(pool, place);
    keep_as(&pool->members[place], fd);
}

/* Apps and the keeper hold copies, so a close alone would leave it listening. */
static void drop_member(struct pool *pool, int place)
{
    if (pool->members[place] < 0)
        return;
    stop_watching(pool, place);
    shutdown(pool->members[place], SHUT_RDWR);
    kept_close(&pool->members[place]);
}

static struct pool *new_pool(struct pools *siblings, struct event *alarm)
{
    struct pool *pool = NEW(struct pool);
    *pool = (struct pool){
        .siblings = siblings, .alarm = alarm, .target = NO_SLOT, .directory = -1, .link_watch = -1};
    for (int place = 0; place < MEMBERS; place++)
        pool->members[place] = -1;
    TAILQ_INIT(&pool->knocks);
    TAILQ_INSERT_TAIL(siblings, pool, link);
    return pool;
}

struct pool *pool_open_tcp(struct pools *siblings, struct event *alarm,
                           const struct endpoint *endpoint, struct failure *failure)
{
    struct pool *pool = new_pool(siblings, alarm);
    pool->endpoint = *endpoint;
    if (group_open(pool, failure))
        return pool;
    pool_close(pool);
    return NULL;
}

struct pool *pool_open_unix(struct pools *siblings, struct event *alarm, const char *path,
                            struct failure *failure)
{
    struct pool *pool = new_pool(siblings, alarm);
    pool->path = copy_string(path);
    if (path_open(pool, failure))
        return pool;
    pool_close(pool);
    return NULL;
}

void pool_close(struct pool *pool)
{
    if (pool->path)
        path_close(pool);
    EACH (knock, &pool->knocks)
        knock->pool = NULL;
    for (int place = MEMBERS - 1; place >= 0; place--)
        drop_member(pool, place);
    TAILQ_REMOVE(pool->siblings, pool, link);
    free(pool->path);
    free(pool);
}

void pool_mend(struct pool *pool)
{
    unsigned shut_down = pool->shut_down;
    pool->damaged = !(pool->path ? path_mend(pool) : group_mend(pool));
    watch_slots(pool);
    if (pool->damaged || pool->shut_down != shut_down)
        event_active(pool->alarm, EV_TIMEOUT, 0);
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

static bool is_used(const struct pool *pool)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (pool->uses[slot] != UNUSED)
            return true;
    return false;
}

void pool_release(struct pool *pool, int slot)
{
    pool->uses[slot] = UNUSED;
    pool->shut_down &= ~(1U << slot);
    if (!is_used(pool)) {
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
        event_active(pool->alarm, EV_TIMEOUT, 0);
    }
}

bool knock_start(struct knock *knock, struct pool *pool, int slot, struct failure *failure)
{
    *knock = (struct knock){.place = slot + 1, .fd = -1};
    if (!(pool->path ? path_knock(pool, knock, failure) : group_knock(pool, knock, failure)))
        return false;
    doorbell_excuse(&pool->bell, pool_socket(pool, slot));
    return true;
}

void knock_end(struct knock *knock)
{
    if (knock->pool)
        group_end_knock(knock);
    close_at(&knock->fd);
}

void pool_save(struct buffer *out, const struct pool *pool)
{
    open_object(out, NULL);
    open_array(out, "members");
    for (int place = 0; place < MEMBERS; place++)
        add_number_member(out, NULL, pool->members[place]);
    close_array(out);
    open_array(out, "uses");
    for (int slot = 0; slot < SLOTS; slot++)
        add_number_member(out, NULL, pool->uses[slot]);
    close_array(out);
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

void pool_resume(struct pools *siblings, struct event *alarm, const json_t *saved)
{
    struct pool *pool = new_pool(siblings, alarm);
    for (size_t place = 0; place < MEMBERS; place++)
        pool->members[place] = claim(json_array_get(json_object_get(saved, "members"), place));
    for (size_t slot = 0; slot < SLOTS; slot++)
        pool->uses[slot] =
            (enum use)json_integer_value(json_array_get(json_object_get(saved, "uses"), slot));

    pool->path = json_bytes_value(json_object_get(saved, "path"));
    pool->directory = claim(json_object_get(saved, "directory"));
    pool->permissions = (struct permissions){(uid_t)integer_member(saved, "owner"),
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

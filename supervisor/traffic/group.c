/* A TCP pool: one SO_REUSEPORT group, in which each member keeps its index for good. */
#include <fcntl.h>

#include "supervisor/traffic/pool.h"

enum {
    ALL_MEMBERS = (1 << MEMBERS) - 1,
    MOST_LOOKS = 100, /* for one search, about a millisecond apart */
};

static int bound_socket(const struct endpoint *endpoint, bool shared)
{
    const union inet_address *inet = &endpoint->inet;
    AUTO_CLOSE int fd = socket(inet->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || !set_socket_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) ||
        !set_socket_option(fd, SOL_SOCKET, SO_REUSEPORT, shared) ||
        (inet->any.sa_family == AF_INET6 &&
         !set_socket_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, !endpoint->dual)) ||
        bind(fd, &inet->any, inet_length(inet)) != 0)
        return -1;
    return take_fd(&fd);
}

/* It takes the last index in the group. */
static int new_member(const struct pool *pool)
{
    AUTO_CLOSE int fd = bound_socket(&pool->endpoint, true);
    return fd >= 0 && listen_fully(fd) ? take_fd(&fd) : -1;
}

static bool is_member(const struct pools *own, const struct tcp_socket *listener)
{
    EACH (pool, own)
        for (int member_index = 0; !pool->path && member_index < MEMBERS; member_index++)
            if (socket_cookie(pool->members[member_index]) == tcp_socket_cookie(listener))
                return true;
    return false;
}

static bool has_foreign_listeners(const struct pools *own, const struct endpoint *endpoint)
{
    AUTO_BUFFER struct buffer found = {0};
    unsigned port = inet_port(&endpoint->inet);
    if (!diag_list(AF_INET, port, STATE(LISTEN), &found) ||
        !diag_list(AF_INET6, port, STATE(LISTEN), &found))
        return true;
    const struct tcp_socket *listeners = (const struct tcp_socket *)found.bytes;
    for (size_t i = 0; i < found.length / sizeof *listeners; i++) {
        struct endpoint other = {tcp_socket_local(&listeners[i]), listeners[i].family == AF_INET6};
        bool overlaps =
            endpoint_rank(endpoint, &other.inet) || endpoint_rank(&other, &endpoint->inet);
        if (overlaps && !is_member(own, &listeners[i]))
            return true;
    }
    return false;
}

/* With SO_REUSEPORT, a bind would quietly join another program of the same user. So it is only
 * asked for where all that is in the way is the app's own, or no longer listens. */
static int claim_endpoint(const struct pools *own, const struct endpoint *endpoint)
{
    int fd = bound_socket(endpoint, false);
    if (fd >= 0 || errno != EADDRINUSE)
        return fd;
    if (!has_foreign_listeners(own, endpoint))
        return bound_socket(endpoint, true);
    errno = EADDRINUSE;
    return -1;
}

static bool cannot_listen(const struct endpoint *endpoint, struct failure *failure)
{
    int number = errno;
    const char *cause = errno == EADDRINUSE      ? "the port is already in use"
                        : errno == EADDRNOTAVAIL ? "this machine has no such address"
                        : errno == EACCES        ? "only root may use that port"
                                                 : strerror(errno);
    AUTO_FREE char *address = inet_text(&endpoint->inet);
    return FAIL_BECAUSE(failure, number, "cannot listen on %s: %s", address, cause);
}

bool group_is_free(const struct pools *own, const struct endpoint *endpoint,
                   struct failure *failure)
{
    AUTO_CLOSE int fd = claim_endpoint(own, endpoint);
    return fd >= 0 || cannot_listen(endpoint, failure);
}

/* By asking for the highest time to live, which a packet has only if a neighbour sent it so on
 * purpose. Newer kernels keep socket filters on TCP for CAP_NET_ADMIN. */
static bool set_dropping(int fd, bool dropping)
{
    int least = dropping ? UINT8_MAX : 0;
    return set_socket_option(fd, IPPROTO_IP, IP_MINTTL, least) &&
           (socket_option(fd, SOL_SOCKET, SO_DOMAIN) == AF_INET ||
            set_socket_option(fd, IPPROTO_IPV6, IPV6_MINHOPCOUNT, least));
}

/* The sink listens alone first: of two molts that race for a port, one fails there. */
static bool open_sink(struct pool *pool)
{
    AUTO_CLOSE int fd = claim_endpoint(pool->siblings, &pool->endpoint);
    if (fd < 0 || !set_dropping(fd, true) || listen(fd, 0) != 0 ||
        !set_socket_option(fd, SOL_SOCKET, SO_REUSEPORT, 1))
        return false;
    pool_set_member(pool, SINK, take_fd(&fd));
    return true;
}

/* A group exists, and can be steered, only from its second member on. Until then that one must not
 * get a client by chance. */
static bool open_second(struct pool *pool)
{
    AUTO_CLOSE int fd = bound_socket(&pool->endpoint, true);
    if (fd < 0 || !set_dropping(fd, true) || !listen_fully(fd) || !group_steer(pool) ||
        !set_dropping(fd, false))
        return false;
    pool_set_member(pool, SINK + 1, take_fd(&fd));
    return true;
}

static bool replace_member(struct pool *pool, int member_index)
{
    int fd = new_member(pool);
    if (fd >= 0)
        pool_set_member(pool, member_index, fd);
    return fd >= 0;
}

static bool open_members(struct pool *pool)
{
    int target = pool->target;
    pool->target = NO_SLOT;
    bool opened = open_sink(pool) && open_second(pool);
    for (int member_index = SINK + 2; opened && member_index < MEMBERS; member_index++)
        opened = replace_member(pool, member_index);
    pool->target = target;
    return opened;
}

bool group_open(struct pool *pool, struct failure *failure)
{
    return open_members(pool) || cannot_listen(&pool->endpoint, failure);
}

static unsigned missing_members(const struct pool *pool)
{
    unsigned missing = 0;
    uint64_t spare = socket_cookie(pool->members[SPARE]);
    for (int member_index = 0; member_index < MEMBERS; member_index++) {
        if (!is_listening(pool->members[member_index]))
            missing |= 1U << member_index;
        else if (member_index != SPARE && socket_cookie(pool->members[member_index]) == spare)
            missing |= 1U << SPARE; /* a supervisor was killed inside promote_spare */
    }
    return missing;
}

/* If a member left while another was being replaced, the two may have each other's indexes. */
static void check_undisturbed(struct pool *pool, int member_index)
{
    if (missing_members(pool))
        pool->misplaced |= 1U << member_index;
}

void group_renew(struct pool *pool, int member_index)
{
    int fd = new_member(pool);
    if (fd < 0)
        return;
    probe_connection_end(&pool->search.connection);
    shutdown(pool->members[member_index], SHUT_RDWR);
    pool_set_member(pool, member_index, fd);
    check_undisturbed(pool, member_index);
}

/* The kernel has moved the spare to the index already, and its clients have been going there. */
static bool promote_spare(struct pool *pool, int member_index)
{
    if (member_index != SPARE) {
        int copy = fcntl(pool->members[SPARE], F_DUPFD_CLOEXEC, 0);
        if (copy < 0)
            return false;
        pool_set_member(pool, member_index, copy);
    }
    if (!replace_member(pool, SPARE))
        return false;
    check_undisturbed(pool, member_index);
    return true;
}

static unsigned queue_length(int listener)
{
    struct tcp_info info = {0};
    getsockopt(listener, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info.tcpi_unacked;
}

static bool start_search(struct pool *pool, int member_index)
{
    struct member_search *search = &pool->search;
    *search = (struct member_search){.connection = {.member_index = member_index, .fd = -1}};
    if (!group_steer(pool))
        return false;
    for (int member = 0; member < MEMBERS; member++)
        search->queued_before[member] = queue_length(pool->members[member]);
    AUTO_FAILURE struct failure failure = {0};
    return group_connect(pool, &search->connection, &failure);
}

/* The member that the search's connection has reached, or -1. */
static int search_result(const struct pool *pool)
{
    for (int member = 0; member < MEMBERS; member++) {
        unsigned before = pool->search.queued_before[member];
        if (!(pool->misplaced & 1U << member) || queue_length(pool->members[member]) == before)
            continue;
        if (!before)
            close_at(&(int){accept4(pool->members[member], NULL, NULL, SOCK_CLOEXEC)});
        return member;
    }
    return -1;
}

/* Whoever was lent one of these members no longer has the slot's socket. */
static void note_lost(struct pool *pool, unsigned members)
{
    pool->shut_down |= members >> 1 & pool_slots_in_use(pool);
}

static bool exchange_members(struct pool *pool, int a, int b)
{
    AUTO_CLOSE int first = fcntl(pool->members[a], F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int second = fcntl(pool->members[b], F_DUPFD_CLOEXEC, 0);
    if (first < 0 || second < 0)
        return false;
    pool_set_member(pool, a, take_fd(&second));
    pool_set_member(pool, b, take_fd(&first));
    note_lost(pool, 1U << a | 1U << b);
    return true;
}

/* After several members left at once, where the others went depends on who left first. A handshake
 * on loopback is nearly always over when connect returns; if not, this leaves the search on, for a
 * later call. False if it has to give up. */
static bool sort_misplaced(struct pool *pool)
{
    struct member_search *search = &pool->search;
    while (pool->misplaced) {
        int member_index = __builtin_ctz(pool->misplaced);
        if (search->connection.fd < 0 && !start_search(pool, member_index))
            return false;
        int member = search_result(pool);
        if (member < 0)
            return ++search->looks < MOST_LOOKS;
        probe_connection_end(&search->connection);
        if (member != member_index && !exchange_members(pool, member_index, member))
            return false;
        pool->misplaced &= ~(1U << member_index);
    }
    return true;
}

static bool start_afresh(struct pool *pool)
{
    probe_connection_end(&pool->search.connection);
    note_lost(pool, ALL_MEMBERS);
    pool->misplaced = 0;
    for (int member_index = MEMBERS - 1; member_index >= 0; member_index--)
        shutdown(pool->members[member_index], SHUT_RDWR);
    return open_members(pool);
}

static bool replace_missing(struct pool *pool, unsigned missing)
{
    probe_connection_end(&pool->search.connection);
    note_lost(pool, missing);
    if (!pool->misplaced && __builtin_popcount(missing) == 1)
        return promote_spare(pool, __builtin_ctz(missing));
    pool->misplaced |= missing | (ALL_MEMBERS & ~(pool_slots_in_use(pool) << 1) & ~(1U << SINK));
    for (int member_index = 0; member_index < MEMBERS; member_index++)
        if (missing & 1U << member_index && !replace_member(pool, member_index))
            return false;
    return true;
}

bool group_mend(struct pool *pool)
{
    bool mended = pool->damaged;
    for (unsigned missing; (missing = missing_members(pool)); mended = true)
        if (!(missing & 1U << SINK ? start_afresh(pool) : replace_missing(pool, missing)))
            return false;
    if (!mended && !pool->misplaced)
        return true;
    return (sort_misplaced(pool) || start_afresh(pool)) && group_steer(pool) && !pool->misplaced;
}

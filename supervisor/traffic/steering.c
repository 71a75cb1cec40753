/* The classic BPF program that picks a member of a TCP group for each new connection: a probe's
 * index if it comes from that probe's address and port, else the target's. */
#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "supervisor/traffic/pool.h"

/* A field of the packet, counted from its IP header, and what it must hold. */
struct packet_match {
    uint16_t size;
    size_t offset;
    uint32_t value;
    uint32_t mask;
};

enum {
    MOST_MATCHES = 7,
    INSTRUCTIONS_PER_MATCH = 3,
    IPV4_WITHOUT_OPTIONS = 0x45,
    IPV6_VERSION_BITS = 0x60,
};

static size_t describe(const union inet_address *source, struct packet_match *matches)
{
    size_t count = 0, header = sizeof(struct ip);
    if (source->any.sa_family == AF_INET) {
        matches[count++] = (struct packet_match){BPF_B, 0, IPV4_WITHOUT_OPTIONS, UINT8_MAX};
        matches[count++] = (struct packet_match){BPF_W, offsetof(struct ip, ip_src),
                                                 ntohl(source->v4.sin_addr.s_addr), UINT32_MAX};
    } else {
        header = sizeof(struct ip6_hdr);
        matches[count++] = (struct packet_match){BPF_B, 0, IPV6_VERSION_BITS, 0xf0};
        matches[count++] =
            (struct packet_match){BPF_B, offsetof(struct ip6_hdr, ip6_nxt), IPPROTO_TCP, UINT8_MAX};
        for (size_t word = 0; word < 4; word++)
            matches[count++] =
                (struct packet_match){BPF_W, offsetof(struct ip6_hdr, ip6_src) + 4 * word,
                                      ntohl(source->v6.sin6_addr.s6_addr32[word]), UINT32_MAX};
    }
    matches[count++] = (struct packet_match){BPF_H, header, inet_port(source), UINT16_MAX};
    return count;
}

static void emit(struct buffer *program, struct sock_filter instruction)
{
    buffer_add(program, &instruction, sizeof instruction);
}

static void emit_choice(struct buffer *program, int member_index)
{
    emit(program, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, (uint32_t)member_index));
}

static int unless_misplaced(const struct pool *pool, int member_index)
{
    return pool->misplaced & 1U << member_index ? SINK : member_index;
}

static int choice_for_clients(const struct pool *pool)
{
    return unless_misplaced(pool, pool->target + 1);
}

static int choice_for(const struct probe_connection *connection)
{
    const struct pool *pool = connection->pool;
    return connection == &pool->search.connection
               ? connection->member_index
               : unless_misplaced(pool, connection->member_index);
}

static void emit_probe(struct buffer *program, const struct probe_connection *connection)
{
    struct packet_match matches[MOST_MATCHES];
    size_t count = describe(&connection->source, matches);
    for (size_t i = 0; i < count; i++) {
        const struct packet_match *match = &matches[i];
        uint8_t past_this_probe = (uint8_t)((count - i - 1) * INSTRUCTIONS_PER_MATCH + 1);
        emit(program, (struct sock_filter)BPF_STMT(BPF_LD | match->size | BPF_ABS,
                                                   (uint32_t)(SKF_NET_OFF + (int)match->offset)));
        emit(program, (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K, match->mask));
        emit(program, (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, match->value, 0,
                                                   past_this_probe));
    }
    emit_choice(program, choice_for(connection));
}

static bool needs_steering(const struct probe_connection *connection)
{
    return choice_for(connection) != choice_for_clients(connection->pool);
}

bool group_steer(struct pool *pool)
{
    AUTO_BUFFER struct buffer program = {0};
    EACH (connection, &pool->probes)
        if (needs_steering(connection))
            emit_probe(&program, connection);
    emit_choice(&program, choice_for_clients(pool));
    struct sock_fprog whole = {(unsigned short)(program.length / sizeof(struct sock_filter)),
                               (struct sock_filter *)program.bytes};
    return setsockopt(pool->members[SINK], SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &whole,
                      sizeof whole) == 0;
}

static bool reaches(const struct pool *pool, const union inet_address *destination)
{
    int rank = endpoint_rank(&pool->endpoint, destination);
    EACH (other, pool->siblings)
        if (other != pool && !other->path && endpoint_rank(&other->endpoint, destination) >= rank)
            return false;
    return rank > 0;
}

/* For a wildcard, a loopback address that no narrower pool of the app would catch. */
static bool find_destination(const struct pool *pool, union inet_address *destination)
{
    *destination = pool->endpoint.inet;
    if (!inet_is_wildcard(destination))
        return true;
    const union inet_address choices[] = {
        {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}},
        {.v4 = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK + 1)}}},
        {.v6 = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT}},
    };
    for (size_t i = 0; i < COUNT(choices); i++) {
        *destination = choices[i];
        inet_set_port(destination, inet_port(&pool->endpoint.inet));
        if (reaches(pool, destination))
            return true;
    }
    return false;
}

/* The bind is exclusive, so no client can share the source. SO_REUSEADDR comes after it, so that
 * the probe's TIME_WAIT keeps no server from the port. */
static bool reserve_source(struct probe_connection *connection,
                           const union inet_address *destination)
{
    union inet_address *source = &connection->source;
    *source = *destination;
    inet_set_port(source, 0);
    socklen_t length = inet_length(source);
    connection->fd = socket(source->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return connection->fd >= 0 && bind(connection->fd, &source->any, length) == 0 &&
           getsockname(connection->fd, &source->any, &length) == 0 &&
           set_socket_option(connection->fd, SOL_SOCKET, SO_REUSEADDR, 1);
}

bool group_connect(struct pool *pool, struct probe_connection *connection, struct failure *failure)
{
    union inet_address destination;
    if (!find_destination(pool, &destination))
        return FAIL_BECAUSE(failure, 0,
                            "the running version's address on that port is in the way; "
                            "this change needs a stop and a start");
    if (!reserve_source(connection, &destination))
        return FAIL_BECAUSE(failure, errno, "%m");
    connection->pool = pool;
    TAILQ_INSERT_TAIL(&pool->probes, connection, link);
    if ((!needs_steering(connection) || group_steer(pool)) &&
        (connect(connection->fd, &destination.any, inet_length(&destination)) == 0 ||
         errno == EINPROGRESS))
        return true;
    return FAIL_BECAUSE(failure, errno, "%m");
}

void group_disconnect(struct probe_connection *connection)
{
    TAILQ_REMOVE(&connection->pool->probes, connection, link);
    if (needs_steering(connection))
        group_steer(connection->pool);
    connection->pool = NULL;
}

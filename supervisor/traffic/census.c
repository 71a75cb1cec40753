#include "supervisor/traffic/census.h"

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

void census_take(struct census *census, const struct endpoint *endpoint, bool only_handshakes,
                 bool (*wanted)(const void *context, const struct tcp_socket *socket),
                 const void *context)
{
    AUTO_BUFFER struct buffer found = {0};
    if (!diag_list(endpoint->inet.any.sa_family, inet_port(&endpoint->inet),
                   only_handshakes ? STATE(SYN_RECV) : OPEN_STATES, &found))
        census->incomplete = true;
    for (size_t i = 0; i < count_of(&found); i++) {
        const struct tcp_socket *socket = &sockets_of(&found)[i];
        union inet_address local = tcp_socket_local(socket);
        if (!endpoint_rank(endpoint, &local) || !wanted(context, socket))
            continue;
        buffer_add(&census->connections, socket, sizeof *socket);
        if (socket->state == TCP_SYN_RECV)
            buffer_add(&census->handshakes, socket, sizeof *socket);
    }
    if (census->connections.length)
        qsort(census->connections.bytes, count_of(&census->connections), sizeof(struct tcp_socket),
              by_cookie);
}

static void subtract(struct buffer *list, const struct buffer *sorted)
{
    size_t kept = 0;
    struct tcp_socket *sockets = sockets_of(list);
    for (size_t i = 0; i < count_of(list); i++)
        if (!bsearch(&sockets[i], sorted->bytes, count_of(sorted), sizeof *sockets, by_cookie))
            sockets[kept++] = sockets[i];
    list->length = kept * sizeof *sockets;
}

void census_subtract(struct census *census, const struct census *earlier)
{
    if (!earlier->connections.length)
        return;
    subtract(&census->handshakes, &earlier->connections);
    subtract(&census->connections, &earlier->connections);
}

/* Stops at the first that is still there, so each is looked up about once however often this is
 * asked. */
static bool any_left(struct buffer *list, unsigned states)
{
    while (list->length && !(diag_state(&sockets_of(list)[count_of(list) - 1]) & states))
        list->length -= sizeof(struct tcp_socket);
    return list->length > 0;
}

bool census_has_handshakes(struct census *census)
{
    return any_left(&census->handshakes, STATE(SYN_RECV));
}

bool census_has_connections(struct census *census)
{
    return census->incomplete || any_left(&census->connections, OPEN_STATES);
}

void census_free(struct census *census)
{
    buffer_free(&census->handshakes);
    buffer_free(&census->connections);
    census->incomplete = false;
}

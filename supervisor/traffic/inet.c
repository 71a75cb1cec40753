#include "supervisor/traffic/inet.h"

#include <arpa/inet.h>
#include <poll.h>

static bool is_v6(const union inet_address *inet)
{
    return inet->any.sa_family == AF_INET6;
}

socklen_t inet_length(const union inet_address *inet)
{
    return is_v6(inet) ? sizeof inet->v6 : sizeof inet->v4;
}

unsigned inet_port(const union inet_address *inet)
{
    return ntohs(is_v6(inet) ? inet->v6.sin6_port : inet->v4.sin_port);
}

void inet_set_port(union inet_address *inet, unsigned port)
{
    *(is_v6(inet) ? &inet->v6.sin6_port : &inet->v4.sin_port) = htons((uint16_t)port);
}

bool inet_is_wildcard(const union inet_address *inet)
{
    return is_v6(inet) ? IN6_IS_ADDR_UNSPECIFIED(&inet->v6.sin6_addr)
                       : inet->v4.sin_addr.s_addr == htonl(INADDR_ANY);
}

bool inet_same_host(const union inet_address *a, const union inet_address *b)
{
    if (is_v6(a) != is_v6(b))
        return false;
    return is_v6(a) ? IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr)
                    : a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
}

union inet_address inet_unmapped(union inet_address inet)
{
    if (!is_v6(&inet) || !IN6_IS_ADDR_V4MAPPED(&inet.v6.sin6_addr))
        return inet;
    return (union inet_address){.v4 = {.sin_family = AF_INET,
                                       .sin_port = inet.v6.sin6_port,
                                       .sin_addr = {inet.v6.sin6_addr.s6_addr32[3]}}};
}

char *inet_text(const union inet_address *inet)
{
    char host[INET6_ADDRSTRLEN];
    if (is_v6(inet))
        return format("[%s]:%u", inet_ntop(AF_INET6, &inet->v6.sin6_addr, host, sizeof host),
                      inet_port(inet));
    return format("%s:%u", inet_ntop(AF_INET, &inet->v4.sin_addr, host, sizeof host),
                  inet_port(inet));
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
    return inet_same_host(&a->inet, &b->inet) && inet_port(&a->inet) == inet_port(&b->inet) &&
           a->dual == b->dual;
}

int endpoint_rank(const struct endpoint *endpoint, const union inet_address *destination)
{
    const union inet_address *own = &endpoint->inet;
    if (inet_port(own) != inet_port(destination))
        return 0;
    if (!inet_is_wildcard(own))
        return inet_same_host(own, destination) ? 3 : 0;
    if (is_v6(own) == is_v6(destination))
        return 2;
    return endpoint->dual ? 1 : 0;
}

int socket_option(int fd, int level, int name)
{
    int value;
    return getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}) == 0 ? value : -1;
}

bool set_socket_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

uint64_t socket_cookie(int fd)
{
    uint64_t cookie = 0;
    getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &(socklen_t){sizeof cookie});
    return cookie;
}

int poll_now(int fd, short events)
{
    struct pollfd question = {.fd = fd, .events = events};
    return poll(&question, 1, 0) > 0 ? question.revents : 0;
}

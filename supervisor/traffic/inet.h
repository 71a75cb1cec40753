/* TCP addresses as the kernel tells listeners apart, and what it says of sockets. */
#pragma once

#include <linux/inet_diag.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/address.h"
#include "base/buffer.h"

struct endpoint {
    union inet_address inet;
    bool dual; /* "[::]" that takes IPv4 clients as well */
};

socklen_t inet_length(const union inet_address *inet);
unsigned inet_port(const union inet_address *inet);
void inet_set_port(union inet_address *inet, unsigned port);
bool inet_is_wildcard(const union inet_address *inet);
bool inet_same_host(const union inet_address *a, const union inet_address *b);
/* "::ffff:a.b.c.d" as the IPv4 address that it stands for; any other unchanged. */
union inet_address inet_unmapped(union inet_address inet);
/* As `listen` spells it. */
NEVER_NULL char *inet_text(const union inet_address *inet);

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
/* 0 if a client of `destination` cannot reach it. Of those that can be reached, the kernel picks
 * the highest. */
int endpoint_rank(const struct endpoint *endpoint, const union inet_address *destination);

/* For an option that is an int; -1 if it cannot be read. */
int socket_option(int fd, int level, int name);
bool set_socket_option(int fd, int level, int name, int value);
/* What the kernel knows the socket by, whichever descriptor leads to it; 0 on failure. */
uint64_t socket_cookie(int fd);
/* Which of poll's `events` hold at this moment. Hang-ups and errors always count. */
int poll_now(int fd, short events);

/* In diag.c: sockets that other processes hold. */

#define STATE(name) (1U << TCP_##name)

struct tcp_socket {
    struct inet_diag_sockid id;
    uint8_t family;
    uint8_t state;
};

/* Appends a struct tcp_socket for each that has the local `port` and one of `states`. This walks
 * the machine's whole table. False if the kernel will not say. */
bool diag_list(int family, unsigned port, unsigned states, struct buffer *found);
/* The STATE that it is in now, or 0 if it is gone. This is one hash look-up. */
unsigned diag_state(const struct tcp_socket *socket);

union inet_address tcp_socket_local(const struct tcp_socket *socket);
union inet_address tcp_socket_peer(const struct tcp_socket *socket);
uint64_t tcp_socket_cookie(const struct tcp_socket *socket);

/* Whether a connection that came through this Unix listener is open, or the kernel will not say. */
bool diag_unix_connected(int listener);

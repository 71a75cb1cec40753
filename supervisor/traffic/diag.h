/* Asks the kernel, by sock_diag, about sockets that other processes hold. */
#pragma once

#include <linux/inet_diag.h>
#include <netinet/tcp.h>

#include "base/buffer.h"
#include "supervisor/traffic/inet.h"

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

/* The TCP connections that a slot had when clients stopped coming to it.
 *
 * The kernel does not say which listener a connection came through, so they are listed once, at
 * the switch, and then only crossed off. All zeros is an empty census. */
#pragma once

#include "supervisor/traffic/diag.h"

struct census {
    struct buffer handshakes, connections; /* of struct tcp_socket */
    bool incomplete;                       /* the kernel would not say */
};

/* Adds the connections to `endpoint` that `wanted` agrees to; with `only_handshakes`, just those
 * that are not yet in an accept queue. */
void census_take(struct census *census, const struct endpoint *endpoint, bool only_handshakes,
                 bool (*wanted)(const void *context, const struct tcp_socket *socket),
                 const void *context);
/* Crosses off the connections that `earlier` has. */
void census_subtract(struct census *census, const struct census *earlier);
bool census_has_handshakes(struct census *census);
bool census_has_connections(struct census *census);
void census_free(struct census *census);

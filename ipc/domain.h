/* How a domain is joined to the supervisor; docs/protocol.md has the messages.
 *
 * There are two sockets so that each has one asker: a method that asks the supervisor something
 * never has to read past other calls to find its answer. */
#pragma once

enum {
    DOMAIN_ORDERS_FD = 3,   /* the supervisor asks: load, start, call, stop */
    DOMAIN_REQUESTS_FD = 4, /* the domain asks: data, calls to other apps */
};

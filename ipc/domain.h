/* How a domain is joined to the supervisor; docs/protocol.md has the messages.
 *
 * There are two sockets so that each has one asker: a method that asks the supervisor something
 * never has to read past other calls to find its answer. */
#pragma once

enum {
    DOMAIN_ORDERS_FD = 3,   /* the supervisor asks: load, start, call, stop */
    DOMAIN_REQUESTS_FD = 4, /* the domain asks: data, calls to other apps */
};

/* A handle is a JSON string: this, its domain's id, a colon, and a secret of hex digits. */
#define HANDLE_PREFIX "molt-handle:"

enum {
    HANDLE_SECRET_DIGITS = 32,
    HANDLE_SIZE = 80, /* holds any, with its quotes and a NUL */
};

/* Set for a runner that is to stay for a debugger after a crash. */
#define DOMAIN_HOLD_VARIABLE "MOLT_HOLD_ON_CRASH"

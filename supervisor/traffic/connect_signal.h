/* Tells, once, that someone connected to a listener.
 *
 * Polling would miss a client that the app accepts first, so the socket is asked for a signal.
 * All zeros is one that is not armed. */
#pragma once

#include "base/list.h"
#include "supervisor/loop/loop.h"

struct connect_signal {
    TAILQ_ENTRY(connect_signal) link;
    struct event *owner_event; /* set while armed */
    int fd;
    unsigned to_skip; /* connections to come that are no clients */
    bool fired;       /* the owner's to clear */
};

/* Sets `fired` and activates `owner_event` at the next connection; at once if that cannot be
 * arranged. */
void connect_signal_arm(struct connect_signal *arrival, int fd, struct event *owner_event);
void connect_signal_disarm(struct connect_signal *arrival);
/* Lets one connection to `fd` pass. */
void connect_signal_skip(struct connect_signal *arrival, int fd);

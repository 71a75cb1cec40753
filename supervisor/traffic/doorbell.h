/* Tells, once, that someone connected to a listener.
 *
 * Polling would miss a client that the app accepts first, so the socket is asked for a signal.
 * All zeros is a doorbell that is not armed. */
#pragma once

#include "base/list.h"
#include "supervisor/loop/loop.h"

struct doorbell {
    TAILQ_ENTRY(doorbell) link;
    struct event *alarm; /* set while armed */
    int fd;
    unsigned excused; /* connections to come that are no clients */
    bool rung;        /* the owner's to clear */
};

/* Sets `rung` and activates `alarm` at the next connection; at once if that cannot be arranged. */
void doorbell_arm(struct doorbell *bell, int fd, struct event *alarm);
void doorbell_disarm(struct doorbell *bell);
/* Lets one connection to `fd` pass. */
void doorbell_excuse(struct doorbell *bell, int fd);

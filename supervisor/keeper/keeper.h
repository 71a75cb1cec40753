/* The keeper is the process that the user starts. It is the parent of the supervisor and of every
 * domain, and holds a copy of each long-lived descriptor, so that the supervisor can be replaced,
 * or can crash, without any app noticing. It cannot be upgraded, so it decides nothing. */
#pragma once

#include "base/buffer.h"
#include "supervisor/keeper/protocol.h"

/* The keeper's own descriptors. They move aside when the supervisor wants their number. */
enum own_fd {
    OWN_LINK,
    OWN_SIGNALS,
    OWN_TERMINAL,
    OWN_PROGRAM,   /* the last supervisor that took over */
    OWN_SUCCESSOR, /* one that is to be tried */
    OWN_FDS,
};

struct keeper {
    int fds[OWN_FDS];
    struct buffer exits;   /* unacknowledged messages */
    size_t exits_sent;     /* bytes of them that this supervisor has had */
    struct buffer signals; /* unsent messages */
    bool ready;            /* the present supervisor has said so */
    bool finishing;
    int exit_status;
};

/* Reads what the supervisor has said. False once there is nothing more for now. */
bool hear_supervisor(struct keeper *keeper);
/* Sends what it can without waiting. True if more is left. */
bool tell_supervisor(struct keeper *keeper);
void queue_message(struct buffer *queue, enum keeper_operation operation, int subject, int value);

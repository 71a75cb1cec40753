/* A domain's bind() or listen(), stopped by the seccomp filter until molt answers it. */
#pragma once

#include <linux/seccomp.h>

#include "supervisor/traffic/inet.h"

struct stopped_call {
    int listener;
    const struct seccomp_notif *notification;
    bool is_bind;
    pid_t process;
    int number;                 /* of the descriptor, in the caller */
    int family;                 /* of its socket, if that is TCP; else 0, and the rest is unset */
    ino_t inode;                /* of the socket */
    int flags;                  /* of its descriptor: O_NONBLOCK, O_CLOEXEC */
    int socket;                 /* a copy; -1 where the system gives none, as Docker by default */
    union inet_address address; /* what a bind asks for, with IPv4 in its plain form */
};

enum call_kind {
    CALL_TCP,
    CALL_OTHER,     /* none of molt's business, or the caller has gone */
    CALL_FORBIDDEN, /* the system does not let molt look; errno says why */
};

/* Looks into the caller. Whatever comes of it, `socket` is to be closed. */
enum call_kind stopped_call_inspect(struct stopped_call *call, int listener,
                                    const struct seccomp_notif *notification);

/* Lets the kernel carry the call out. */
void stopped_call_continue(const struct stopped_call *call);
/* Ends the call with this errno, or with success for 0. */
void stopped_call_answer(const struct stopped_call *call, int error);
/* Puts `fd` in the place of the caller's socket, set up as that was. */
bool stopped_call_substitute(const struct stopped_call *call, int fd);

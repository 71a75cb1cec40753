/* A domain's bind() or listen(), stopped by the seccomp filter until molt answers it. */
#pragma once

#include <linux/seccomp.h>

#include "supervisor/traffic/inet.h"

struct trap {
    int listener;
    uint64_t id;
    bool is_bind;
    pid_t thread;
    int number;               /* of the descriptor, in the caller */
    int socket;               /* a copy of it */
    struct endpoint endpoint; /* what a bind asks for */
    int family;               /* of the socket, which a mapped address does not show */
};

enum trap_kind {
    TRAP_TCP,
    TRAP_OTHER,     /* none of molt's business, or the caller has gone */
    TRAP_FORBIDDEN, /* the system does not let molt look; errno says why */
};

/* Looks into the caller. Whatever comes of it, the trap needs trap_close. */
enum trap_kind trap_inspect(struct trap *trap, int listener, const struct seccomp_notif *call);
void trap_close(struct trap *trap);

/* Lets the kernel carry the call out. */
void trap_continue(const struct trap *trap);
/* Ends the call with this errno, or with success for 0. */
void trap_answer(const struct trap *trap, int error);
/* Puts `fd` in the place of the caller's socket, set up as that was. */
bool trap_substitute(const struct trap *trap, int fd);

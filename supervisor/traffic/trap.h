/* A domain's bind() or listen(), stopped by the seccomp filter until molt answers it. */
#pragma once

#include "supervisor/traffic/caller.h"
#include "supervisor/traffic/inet.h"

struct trap {
    int listener;
    uint64_t id;
    bool is_bind;
    int number; /* of the descriptor, in the caller */
    struct caller caller;
    union inet_address address; /* what a bind asks for, with IPv4 in its plain form */
};

enum trap_kind {
    TRAP_TCP,
    TRAP_OTHER,     /* none of molt's business, or the caller has gone */
    TRAP_FORBIDDEN, /* the system does not let molt look; errno says why */
};

/* Looks into the caller. Whatever comes of it, the trap needs trap_close. */
enum trap_kind trap_inspect(struct trap *trap, int listener, const struct seccomp_notif *call);
void trap_close(struct trap *trap);
/* Whether it is an IPv6 socket not known to have IPV6_V6ONLY. */
bool trap_wants_both_families(const struct trap *trap);

/* Lets the kernel carry the call out. */
void trap_continue(const struct trap *trap);
/* Ends the call with this errno, or with success for 0. */
void trap_answer(const struct trap *trap, int error);
/* Puts `fd` in the place of the caller's socket, set up as that was. */
bool trap_substitute(const struct trap *trap, int fd);

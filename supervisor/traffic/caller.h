/* What can be seen of a bind() or listen() that another process is stopped in. */
#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include "base/address.h"

struct caller {
    int family;  /* of its socket, if that is TCP; else 0, and the rest is unset */
    ino_t inode; /* of the socket */
    int flags;   /* of its descriptor: O_NONBLOCK, O_CLOEXEC */
    int socket;  /* a copy, to be closed; -1 where the system gives none, as Docker by default */
    union inet_address address; /* of a bind */
};

/* False, with errno, if the system does not let molt look. */
bool caller_inspect(struct caller *caller, const struct seccomp_notif *call);

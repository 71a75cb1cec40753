/* The service manager's side of systemd's notification protocol. Each domain has a socket of its
 * own, because a sender may be gone before it could be identified. */
#pragma once

#include "base/failure.h"

struct notify_report {
    bool ready;
    bool alive;   /* WATCHDOG=1 */
    bool gave_up; /* WATCHDOG=trigger */
};

/* Binds `path` for `uid` alone or, if that is too long for a client, an abstract name.
 * `*address` is for NOTIFY_SOCKET. */
int notify_open(const char *path, uid_t uid, char **address, struct failure *failure);
/* Reads what has come from `uid` or root. */
struct notify_report notify_read(int fd, uid_t uid);
/* Adds what one message says. Cuts `text` up. */
void notify_parse(char *text, struct notify_report *report);

/* The control socket: who may connect, and how far. */
#pragma once

#include "supervisor/settings/settings.h"

#define NO_CONTROL_GROUP ((gid_t)-1)

/* `accepted` takes over the descriptor. `inherited` is the last supervisor's socket, or -1. */
bool server_open(const char *path, int inherited,
                 void (*accepted)(int fd, enum control_access access), char **error);
int server_fd(void);
void server_set_group(gid_t group);
/* Binds the path again if it no longer leads to this socket. True if the descriptor changed. */
bool server_mend(void);
void server_close(void);

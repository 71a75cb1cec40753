/* A Unix pool. Each slot's socket has its name in a directory beside the path, which only molt can
 * enter, and the path is a hard link to the target's. So a switch is one rename, the link can be
 * made again if the app removes it, and no change of owner or mode can be raced. */
#pragma once

#include "supervisor/traffic/pool.h"

bool path_open(struct pool *pool, struct failure *failure);
void path_close(struct pool *pool);
/* Gives the slot a socket if it has none, and the pool's permissions. */
bool path_serve(struct pool *pool, int slot, struct failure *failure);
/* Gives the pool the permissions that the slot's socket has, if it has one. */
void path_copy_permissions(struct pool *pool, int slot);
void path_release(struct pool *pool, int slot);
/* Makes the path lead to the target, or removes it if there is none. */
bool path_publish(struct pool *pool);
bool path_mend(struct pool *pool);
bool path_connect(struct pool *pool, struct probe_connection *connection, struct failure *failure);

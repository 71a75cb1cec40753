/* A TCP pool: one SO_REUSEPORT group, in which each member keeps its index for good. */
#pragma once

#include "supervisor/traffic/pool.h"

bool group_open(struct pool *pool, struct failure *failure);
/* Whether the endpoint could be opened, beside those of `own`. */
bool group_is_free(const struct pools *own, const struct endpoint *endpoint,
                   struct failure *failure);
/* Puts a fresh socket at an index. Mend the group before and after. */
void group_renew(struct pool *pool, int member_index);
bool group_mend(struct pool *pool);

/* In steering.c. */

/* Tells the kernel of `target` and `probes`. */
bool group_steer(struct pool *pool);
bool group_connect(struct pool *pool, struct probe_connection *connection, struct failure *failure);
void group_disconnect(struct probe_connection *connection);

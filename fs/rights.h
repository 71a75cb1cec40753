/* What another user may do, asked of the kernel under that user's file system credentials. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* False for root, and for the id that stands for users outside molt's user namespace: to them,
 * this root is an ordinary user. */
bool is_ordinary_user(uid_t uid);
/* For root. `access` is made of R_OK, W_OK and X_OK; `name` is not followed if it is a link. */
bool user_may(uid_t uid, int directory, const char *name, int access);
/* Whether the group is that user's alone, as most systems make one for each account. */
bool group_is_private(gid_t gid, uid_t uid);

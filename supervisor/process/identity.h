/* Who a process runs as. */
#pragma once

#include "base/accounts.h"
#include "base/memory.h"

struct identity {
    bool differs; /* from molt's own */
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
    char *name, *home; /* NULL if the user is molt's own and was not named */
};

/* `user` and `group` are names or numbers. With no `user` it is `uid`; with no `group`, the user's.
 * It may wait for a directory service, and is safe on any thread. */
bool identity_find(struct identity *identity, const char *user, uid_t uid, const char *group,
                   char **error);
void identity_free(struct identity *identity);

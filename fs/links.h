/* Paths that the config names often lie in a source, whose owner could swap a step on the way for a
 * link to somewhere that only root may go. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Of the links on a way that are not root's. Only root takes note. */
struct link_owners {
    uid_t last; /* 0 if there is none */
    bool several;
};

/* An O_PATH descriptor of what `path` leads to, or -1 and errno. `owners` starts as zeros. */
int open_noting_links(const char *path, struct link_owners *owners);
/* The same, with its status, where another user's link may only lead to something of theirs. */
int open_guarded(const char *path, struct stat *status, char **error);

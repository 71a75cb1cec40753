/* Paths that the config names often lie in a source, whose owner could swap a step on the way for a
 * link to somewhere that only root may go. */
#pragma once

#include <sys/stat.h>

/* An O_PATH descriptor of what `path` leads to, with its status; or -1. Under root, another user's
 * link on the way may only lead to something of that user's. */
int open_guarded(const char *path, struct stat *status, char **error);

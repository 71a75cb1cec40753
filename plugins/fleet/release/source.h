/* A node's source, and how it is brought to the content of an unpacked release. */
#pragma once

#include "base/strings.h"

/* Under root, a user's link on the way counts only if it ends in that user's own directory. */
int source_open(const char *path, char **error);

struct source_update {
    int source, staging;
    const struct strings *spared; /* never touched */
    const struct strings *stale;  /* sorted; removed, with directories only if that empties them */
};

/* Moves what differs out of the staging directory. The caller holds deploys meanwhile. */
bool source_update(const struct source_update *update, char **error);

/* Which state directory is meant, and taking one for a new supervisor. */
#pragma once

#include "ipc/client.h"
#include "supervisor/cli/arguments.h"

/* The one that --state-dir, --system or MOLT_STATE_DIR names, or NULL. */
const char *named_state_directory(const struct arguments *arguments);
/* The default for the project in `folder`, a resolved path. NULL if this user has no home. */
char *derived_state_directory(const char *folder);

struct project {
    char *folder;          /* NULL outside any project */
    char *state_directory; /* NULL if this user has no home */
};

#define AUTO_PROJECT __attribute__((cleanup(project_free)))

/* The nearest at or above the working directory. */
struct project find_project(void);
void project_free(struct project *project);

/* Every state directory in the default places, in use or not. */
struct strings default_state_directories(void);

/* state_directory.c: makes the directory if need be, checks that it is safe to use, and locks it;
 * or quits. Returns the descriptor that holds the lock. The caller frees `*resolved`. */
int claim_state_directory(const char *path, char **resolved);

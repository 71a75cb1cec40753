/* Taking a state directory for a new supervisor. */
#pragma once

/* Makes the directory if need be, checks that it is safe to use, and locks it. Returns the
 * descriptor that holds the lock and sets `*resolved`, which the caller frees; or returns -1. */
int claim_state_directory(const char *path, char **resolved, char **error);

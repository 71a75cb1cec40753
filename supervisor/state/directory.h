/* The state directory as a whole; docs/state.md has its layout. */
#pragma once

#include "base/memory.h"

enum {
    STATE_FORMAT = 1
};

/* Refuses, and leaves alone, a directory that a newer molt has written. */
bool state_check_format(const char *directory, char **error);
/* With `resuming`, it need not be writable: apps are running, and must be supervised. */
bool state_open(const char *directory, bool resuming, char **error);
/* The caller frees it. */
NEVER_NULL PRINTF(1, 2) char *state_path(const char *relative, ...);
/* The same for each run on this directory, and for no other. */
uint64_t state_identity(void);
/* One that this directory has never given before. */
uint64_t state_next_id(void);
/* For an id that is in use, though a failing disk may not have recorded it. */
void state_skip_id(uint64_t id);

/* Makes the directory of an app's snapshots. Unless `open_to_all`, only molt's user and those
 * given to state_admit may enter. */
bool state_make_app_directory(const char *path, bool open_to_all);
bool state_admit(const char *path, uid_t uid, gid_t gid);
/* Makes a private directory for that user, or hands it over to them. */
bool state_make_owned_directory(const char *path, uid_t uid, gid_t gid);

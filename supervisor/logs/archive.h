/* What becomes of rotated files. Both deleting and compressing are slow, so both are done off the
 * event loop. */
#pragma once

#include <stdbool.h>

/* Soon deletes all but the newest `keep` rotated files of the log at `path`, and with `compress`
 * gzips the others. What fails is tried again by the next call. */
void archive_tidy(const char *path, unsigned keep, bool compress);
/* Starts no more work, so that work_pending ends however fast logs rotate. For the last moments
 * of a supervisor: its successor catches up at the next rotation. */
void archive_wind_down(void);

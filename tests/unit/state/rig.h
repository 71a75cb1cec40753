/* A sandbox, a loop with workers, and files that cannot grow. */
#pragma once

#include <sys/resource.h>

#include "base/json.h"
#include "tests/support/waiting.h"

#define StateTest(suite, name) Test(suite, name, .init = rig_open, .fini = rig_close)

void rig_open(void);
void rig_close(void);
/* Runs the loop until no work is left. */
void finish_work(void);
/* As `prlimit --fsize`; RLIM_INFINITY lifts it. A write past it fails as on a full disk, after
 * putting in what fits. */
void limit_file_size(rlim_t bytes);
size_t size_of(int fd);
/* A JSON string of that many letters, which lasts until the test ends. */
const char *long_value(size_t length, char letter);

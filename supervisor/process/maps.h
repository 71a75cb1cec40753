/* What a process has in its memory. */
#pragma once

#include <sys/types.h>

#include "base/strings.h"

struct maps {
    /* Files with code in them, but for the program. The caller's to free. */
    struct strings libraries;
    uint64_t private_bytes, shared_bytes, proportional_bytes;
};

/* False if it has gone, or may not be read. Too slow for the event loop. */
bool maps_read(pid_t pid, struct maps *maps);

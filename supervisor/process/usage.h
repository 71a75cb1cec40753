/* What a process tree uses. */
#pragma once

#include "supervisor/process/proc.h"

struct usage {
    uint64_t memory, cpu_ms;
};

/* The last reading of a tree's main process. All zeros to begin with. */
struct gauge {
    struct usage usage;
    uint64_t clock; /* its CPU clock, if it was alone then; else 0 */
};

/* Of `main`, which is 0 if it does not run, the orphans, and all that descends from them. */
struct usage usage_measure(struct gauge *gauge, pid_t main, const struct pids *orphans);

/* What the kernel says about one process. One that has gone gives false, or 0. */
#pragma once

#include "fs/procfs.h"

struct process_facts {
    pid_t parent, session;
    unsigned threads;
    bool zombie;
    uint64_t memory; /* resident bytes */
    uint64_t cpu_ms; /* with that of children it has waited for */
};

bool proc_facts(pid_t pid, struct process_facts *facts);
/* Nanoseconds that its threads have run; 0 if unknown. */
uint64_t proc_cpu_clock(pid_t pid);
/* Its soft limit on file locks; 0 if unlimited. */
uint64_t proc_mark(pid_t pid);

/* What /proc says about processes. One that has gone gives false, or nothing. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

/* All zeros is an empty list. */
struct pids {
    pid_t *items;
    size_t count;
};

void pids_add(struct pids *list, pid_t pid);
bool pids_contain(const struct pids *list, pid_t pid);
void pids_free(struct pids *list);
#define AUTO_PIDS __attribute__((cleanup(pids_free)))

struct process_facts {
    pid_t parent, session;
    unsigned threads;
    bool zombie;
    uint64_t memory; /* resident bytes */
    uint64_t cpu_ms; /* with that of children it has waited for */
};

/* What a process does with a signal. */
enum reaction {
    REACTION_DEFAULT,
    REACTION_IGNORES,
    REACTION_CATCHES,
};

bool proc_facts(pid_t pid, struct process_facts *facts);
/* Its soft limit on file locks; 0 if unlimited. */
uint64_t proc_mark(pid_t pid);
enum reaction proc_reaction(pid_t pid, int signal);
bool proc_is_shell(pid_t pid);

/* These append. With `threads` at 1, only children of the main thread are found. */
bool proc_children(pid_t pid, unsigned threads, struct pids *children);
void proc_all(struct pids *all);

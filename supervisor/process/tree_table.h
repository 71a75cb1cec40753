/* The inside of struct tree, and the table of all trees, for the files of this directory. */
#pragma once

#include "base/list.h"
#include "fs/procfs.h"
#include "supervisor/process/tree.h"

struct tree {
    TAILQ_ENTRY(tree) link; /* in `running`, or once the main process has ended, in `emptying` */
    pid_t pid;
    int pidfd;
    uint64_t mark;
    bool ended, killed;
    bool lost; /* its pidfd was, so the main process counts as an orphan */
    int status;
    int stop_signal; /* 0 until it is stopped */
    struct pids signalled;
    struct pids orphans;     /* as trees_find_orphans last found them */
    struct tree_usage usage; /* as last measured */
    uint64_t usage_clock;    /* the CPU clock then, if the main process was alone; else 0 */
    const struct tree_callbacks *callbacks;
    void *context;
};

/* In trees.c. */

/* Gives an expected tree its main process, and returns the tree. */
struct tree *trees_set_process(struct tree *tree, pid_t pid, int pidfd);
/* Its main process has ended; a sweep tells the tree's owner. */
void trees_note_end(struct tree *tree, int status);
void trees_sweep_soon(void);

/* In tree.c. */

/* Kills or stops its orphans, if the tree has been killed or stopped. */
void tree_signal_orphans(struct tree *tree);
void kill_with_descendants(pid_t root);

/* In proc.c. */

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

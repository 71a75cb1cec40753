/* The inside of struct tree, and the table of all trees, for tree.c and trees.c. */
#pragma once

#include "base/list.h"
#include "supervisor/process/signalling.h"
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

void trees_add(struct tree *tree);
/* Gives the tree its main process. */
void trees_set_process(struct tree *tree, pid_t pid, int pidfd);
/* Whether the keeper has a child with this id and mark that is no tree's main process. */
bool trees_can_adopt(pid_t pid, uint64_t mark);
/* Its main process has ended; a sweep tells the tree's owner. */
void trees_note_end(struct tree *tree, int status);
void trees_sweep_soon(void);

/* In tree.c. */

/* Kills or stops its orphans, if the tree has been killed or stopped. */
void tree_signal_orphans(struct tree *tree);
void kill_with_descendants(pid_t root);

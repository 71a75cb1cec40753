/* A launched process and all that it starts, followed without cgroups or privileges.
 *
 * The keeper adopts every orphan. To tell whose it is, each tree has a *mark*, made of this
 * molt's identity and the tree's id, in the soft limit on file locks: Linux enforces no such
 * limit, and it survives fork, exec, setsid and a change of user. */
#pragma once

#include "base/json.h"
#include "supervisor/process/launch.h"

struct tree;

struct tree_usage {
    uint64_t memory, cpu_ms;
};

struct tree_callbacks {
    /* Optional: the main process ended. `status` is from wait(2), or -1 if it is unknown. */
    void (*exited)(void *context, int status, bool left_children);
    /* After `exited`, when no process is left. The tree is freed on return. */
    void (*gone)(void *context);
};

/* `identity` tells this state directory from others. */
void trees_init(pid_t keeper, uint64_t identity);
/* The keeper has reaped these; call trees_sweep after a batch. */
void trees_note_exit(pid_t pid, int status);
void trees_sweep(void);
/* A sweep may have to wait. Until it is made, no saved record knows of the exits. */
bool trees_told_every_exit(void);
/* With no keeper, trees are followed by polling. */
void trees_keeper_lost(void);
/* Kills what bears this molt's mark and belongs to no tree. Returns how many there were. */
size_t trees_kill_strays(bool everywhere);
bool trees_exist(void);
void trees_kill_all(void);

struct tree *tree_launch(struct launch *launch, uint64_t id, const struct tree_callbacks *callbacks,
                         void *context, struct failure *failure);
/* 0 while it is expected. */
pid_t tree_pid(const struct tree *tree);
bool tree_runs(const struct tree *tree);

/* A tree whose main process someone else is to make, with tree_mark(id), and leave to the keeper.
 * It gets one by tree_adopt, which believes only what /proc confirms. */
struct tree *tree_expect(uint64_t id, const struct tree_callbacks *callbacks, void *context);
uint64_t tree_mark(uint64_t id);
bool tree_is_expected(const struct tree *tree);
bool tree_adopt(struct tree *tree, pid_t pid);
/* Moves the main process, which must run, to a new tree, and kills its children. The old tree goes
 * on as if that process had ended with `status`. */
struct tree *tree_split(struct tree *tree, int status, uint64_t id,
                        const struct tree_callbacks *callbacks, void *context);

/* Signals the main process now, and each other one once its parent is gone, and none twice. With
 * `main_knows`, the main process has been asked in another way. */
void tree_stop(struct tree *tree, int signal, bool main_knows);
void tree_kill(struct tree *tree);
void tree_signal(struct tree *tree, int signal);

/* Finds the trees' orphans, for tree_usage to count. False if that cannot be done just now. */
bool trees_find_orphans(void);
struct tree_usage tree_usage(struct tree *tree);

void tree_save(struct buffer *out, const char *name, const struct tree *tree);
/* `exited` is called again if it was before. */
struct tree *tree_resume(const json_t *saved, uint64_t id, const struct tree_callbacks *callbacks,
                         void *context);

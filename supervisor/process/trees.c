/* All trees together: finding their orphans, and telling of their ends. */
#include <fcntl.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <sys/syscall.h>

#include "supervisor/loop/kept.h"
#include "supervisor/loop/stepper.h"
#include "supervisor/process/tree_table.h"

#define POLL_STEP ((millis)20)
#define STRAYS_DELAY ((millis)50)
/* A mark's low bits are the tree's id; the rest, but for the sign, are molt's identity. */
#define ID_MASK ((UINT64_C(1) << 28) - 1)

static TAILQ_HEAD(, tree) running = TAILQ_HEAD_INITIALIZER(running);
static TAILQ_HEAD(, tree) emptying = TAILQ_HEAD_INITIALIZER(emptying);
static void *by_pid, *by_mark; /* the running trees; all of them */
static pid_t keeper;           /* 0 once it is lost */
static pid_t supervisor;
static uint64_t own_marks;
static struct event *poller, *strays_timer;
static bool orphans_known;   /* by any tree */
static bool orphans_current; /* found since the last exit */
static int orphan_list = -1; /* held open, so that an exit is told with no descriptor to spare */
/* In `emptying`: its end, and those after it, are yet to be told. */
static struct tree *first_untold;

static int compare_pids(const void *a, const void *b)
{
    return ((const struct tree *)a)->pid - ((const struct tree *)b)->pid;
}

static int compare_marks(const void *a, const void *b)
{
    uint64_t left = ((const struct tree *)a)->mark, right = ((const struct tree *)b)->mark;
    return (left > right) - (left < right);
}

static struct tree *found(void *node)
{
    return node ? *(struct tree **)node : NULL;
}

static struct tree *running_as(pid_t pid)
{
    return found(tfind(&(struct tree){.pid = pid}, &by_pid, compare_pids));
}

static struct tree *marked(uint64_t mark)
{
    return found(tfind(&(struct tree){.mark = mark}, &by_mark, compare_marks));
}

uint64_t tree_mark(uint64_t id)
{
    return own_marks | (id & ID_MASK);
}

struct tree *tree_expect(uint64_t id, const struct tree_callbacks *callbacks, void *context)
{
    struct tree *tree = NEW(struct tree);
    *tree = (struct tree){
        .pidfd = -1, .mark = tree_mark(id), .callbacks = callbacks, .context = context};
    TAILQ_INSERT_TAIL(&running, tree, link);
    if (!tsearch(tree, &by_mark, compare_marks))
        abort();
    return tree;
}

struct tree *trees_set_process(struct tree *tree, pid_t pid, int pidfd)
{
    tree->pid = pid;
    tree->pidfd = pidfd;
    if (!tsearch(tree, &by_pid, compare_pids))
        abort();
    return tree;
}

bool tree_adopt(struct tree *tree, pid_t pid)
{
    AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    struct process_facts facts;
    if (pidfd < 0 || running_as(pid) || proc_mark(pid) != tree->mark || !proc_facts(pid, &facts) ||
        facts.parent != keeper)
        return false;
    kept_add(pidfd);
    trees_set_process(tree, pid, take_fd(&pidfd));
    return true;
}

void trees_note_end(struct tree *tree, int status)
{
    if (running_as(tree->pid) == tree)
        tdelete(tree, &by_pid, compare_pids);
    TAILQ_REMOVE(&running, tree, link);
    TAILQ_INSERT_TAIL(&emptying, tree, link);
    tree->ended = true;
    tree->status = status;
    orphans_current = false;
    if (!first_untold)
        first_untold = tree;
}

void trees_note_exit(pid_t pid, int status)
{
    struct tree *tree = running_as(pid);
    if (tree)
        trees_note_end(tree, status);
}

/* A program such as su resets limits, and so the mark; the session may still tell. */
static struct tree *owner_of(pid_t orphan)
{
    uint64_t mark = proc_mark(orphan);
    struct process_facts facts;
    if (!keeper) {
        struct tree *tree = marked(mark);
        return tree && proc_facts(orphan, &facts) && !facts.zombie &&
                       proc_mark(facts.parent) != mark
                   ? tree
                   : NULL;
    }
    if (mark || !proc_facts(orphan, &facts))
        return marked(mark);
    EACH (tree, &emptying)
        if (tree->pid == facts.session)
            return tree;
    return NULL;
}

static void forget_orphans(void)
{
    EACH (tree, &running)
        pids_free(&tree->orphans);
    EACH (tree, &emptying)
        pids_free(&tree->orphans);
    orphans_known = false;
}

/* Linux gives orphans to the keeper's first thread. Its list can skip a child if an earlier one is
 * reaped while it is read; news of that exit then brings another sweep. */
static bool list_adopted(struct pids *adopted)
{
    if (pread(orphan_list, &(char){0}, 1, 0) == 0)
        return true;
    AUTO_PIDS struct pids before = {0};
    if (!proc_children(keeper, 1, &before) || !proc_children(keeper, 1, adopted)) {
        loop_set(poller, POLL_STEP);
        return false;
    }
    return before.count <= adopted->count &&
           (!before.count || !memcmp(before.items, adopted->items, before.count * sizeof(pid_t)));
}

bool trees_find_orphans(void)
{
    AUTO_PIDS struct pids adopted = {0};
    if (!keeper)
        proc_all(&adopted);
    else if (!list_adopted(&adopted))
        return orphans_current = false;
    if (orphans_known)
        forget_orphans();
    EACH (tree, &emptying)
        if (tree->lost && proc_mark(tree->pid) == tree->mark)
            pids_add(&adopted, tree->pid);
    for (size_t i = 0; i < adopted.count; i++) {
        pid_t pid = adopted.items[i];
        struct tree *tree = pid == supervisor || running_as(pid) ? NULL : owner_of(pid);
        if (tree && !pids_contain(&tree->orphans, pid))
            pids_add(&tree->orphans, pid);
        orphans_known |= tree != NULL;
    }
    return orphans_current = true;
}

/* For a tree whose end has been told. */
static void finish_if_empty(struct tree *tree)
{
    if (tree->orphans.count) {
        tree_signal_orphans(tree);
        return;
    }
    TAILQ_REMOVE(&emptying, tree, link);
    tdelete(tree, &by_mark, compare_marks);
    tree->callbacks->gone(tree->context);
    pids_free(&tree->signalled);
    pids_free(&tree->orphans);
    free(tree);
    if (!evtimer_pending(strays_timer, NULL))
        loop_set(strays_timer, STRAYS_DELAY);
}

static bool tell_next_end(void *unused)
{
    (void)unused;
    struct tree *tree = first_untold;
    if (!tree || (!orphans_current && !trees_find_orphans()))
        return false;
    first_untold = TAILQ_NEXT(tree, link);
    kept_close(&tree->pidfd);
    if (tree->callbacks->exited)
        tree->callbacks->exited(tree->context, tree->status, tree->orphans.count > 0);
    finish_if_empty(tree);
    return first_untold != NULL;
}

void trees_sweep(void)
{
    static struct stepper telling = {.step = tell_next_end};
    if (TAILQ_EMPTY(&emptying) || !trees_find_orphans())
        return;
    EACH_SAFELY (tree, &emptying) {
        if (tree == first_untold)
            break;
        finish_if_empty(tree);
    }
    stepper_run(&telling);
}

void trees_sweep_soon(void)
{
    loop_set(poller, 0);
}

bool trees_told_every_exit(void)
{
    return !first_untold;
}

ON_EVENT(poll_trees, unused)
{
    if (!keeper) {
        EACH_SAFELY (tree, &running)
            if (poll(&(struct pollfd){.fd = tree->pidfd, .events = POLLIN}, 1, 0) > 0)
                trees_note_end(tree, -1);
        loop_set(poller, POLL_STEP);
    }
    trees_sweep();
}

/* What a main process makes with CLONE_PARENT is no orphan, and only a full list shows it. */
ON_EVENT(look_for_strays, unused)
{
    if (keeper)
        trees_kill_strays(false);
}

void trees_init(pid_t keeper_pid, uint64_t identity)
{
    keeper = keeper_pid;
    AUTO_FREE char *path = format("/proc/%d/task/%d/children", keeper, keeper);
    orphan_list = open(path, O_RDONLY | O_CLOEXEC);
    supervisor = getpid();
    own_marks = (identity >> 1 | (ID_MASK + 1)) & ~ID_MASK;
    poller = loop_timer(poll_trees, NULL);
    strays_timer = loop_timer(look_for_strays, NULL);
}

void trees_keeper_lost(void)
{
    keeper = 0;
    trees_sweep_soon();
}

size_t trees_kill_strays(bool everywhere)
{
    AUTO_PIDS struct pids suspects = {0};
    if (everywhere || !keeper)
        proc_all(&suspects);
    else
        proc_children(keeper, 2, &suspects);
    size_t count = 0;
    for (size_t i = 0; i < suspects.count; i++) {
        pid_t pid = suspects.items[i];
        uint64_t mark = running_as(pid) ? 0 : proc_mark(pid);
        struct process_facts facts;
        if ((mark & ~ID_MASK) != own_marks || marked(mark) || pid == keeper || pid == supervisor ||
            !proc_facts(pid, &facts) || facts.zombie)
            continue;
        count += kill(pid, 0) == 0;
        kill_with_descendants(pid);
    }
    return count;
}

bool trees_exist(void)
{
    return by_mark != NULL;
}

void trees_kill_all(void)
{
    EACH (tree, &running)
        tree_kill(tree);
    EACH (tree, &emptying)
        tree_kill(tree);
}

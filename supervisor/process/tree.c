#include "supervisor/process/tree.h"

#include <poll.h>
#include <search.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "base/list.h"
#include "supervisor/loop/kept.h"
#include "supervisor/loop/loop.h"
#include "supervisor/process/orphans.h"
#include "supervisor/process/signalling.h"

#define POLL_STEP ((millis)20)
#define STRAYS_DELAY ((millis)50)
/* A mark's low bits are the tree's id; the rest, but for the sign, are molt's identity. */
#define ID_MASK ((UINT64_C(1) << 28) - 1)

struct tree {
    TAILQ_ENTRY(tree) link; /* in `running`, or once the main process has ended, in `emptying` */
    pid_t pid;
    int pidfd;
    uint64_t mark;
    bool ended, end_told, killed;
    bool lost; /* its pidfd was, so the main process counts as an orphan */
    int status;
    int stop_signal; /* 0 until it is stopped */
    struct pids signalled;
    struct pids orphans; /* as of the last survey */
    const struct tree_callbacks *callbacks;
    void *context;
};

TAILQ_HEAD(trees, tree);

static struct trees running = TAILQ_HEAD_INITIALIZER(running);
static struct trees emptying = TAILQ_HEAD_INITIALIZER(emptying);
static void *by_pid, *by_mark; /* the running trees; all of them */
static pid_t keeper;           /* 0 once it is lost */
static pid_t supervisor;
static uint64_t own_marks;
static struct event *poller, *strays_timer;
static bool orphans_known; /* by any tree */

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

static struct tree *give_process(struct tree *tree, pid_t pid, int pidfd)
{
    tree->pid = pid;
    tree->pidfd = pidfd;
    if (!tsearch(tree, &by_pid, compare_pids))
        abort();
    return tree;
}

static struct tree *add_tree(pid_t pid, int pidfd, uint64_t id,
                             const struct tree_callbacks *callbacks, void *context)
{
    return give_process(tree_expect(id, callbacks, context), pid, pidfd);
}

bool tree_is_expected(const struct tree *tree)
{
    return !tree->pid && !tree->ended;
}

bool tree_runs(const struct tree *tree)
{
    return tree->pid && !tree->ended;
}

bool tree_adopt(struct tree *tree, pid_t pid)
{
    AUTO_CLOSE int pidfd = pid > 0 && !running_as(pid) ? pidfd_open(pid, 0) : -1;
    struct process_facts facts;
    if (pidfd < 0 || proc_mark(pid) != tree->mark || !proc_facts(pid, &facts) ||
        facts.parent != keeper)
        return false;
    kept_add(give_process(tree, pid, take_fd(&pidfd))->pidfd);
    return true;
}

struct tree *tree_launch(struct launch *launch, uint64_t id, const struct tree_callbacks *callbacks,
                         void *context, struct failure *failure)
{
    pid_t pid;
    int pidfd;
    if (!launch_process(launch, tree_mark(id), &pid, &pidfd, failure))
        return NULL;
    kept_add(pidfd);
    return add_tree(pid, pidfd, id, callbacks, context);
}

pid_t tree_pid(const struct tree *tree)
{
    return tree->pid;
}

static void end(struct tree *tree, int status)
{
    if (running_as(tree->pid) == tree)
        tdelete(tree, &by_pid, compare_pids);
    TAILQ_REMOVE(&running, tree, link);
    TAILQ_INSERT_TAIL(&emptying, tree, link);
    tree->ended = true;
    tree->status = status;
}

void trees_note_exit(pid_t pid, int status)
{
    struct tree *tree = running_as(pid);
    if (tree)
        end(tree, status);
}

/* Until the keeper has reaped the main process, its id is not anybody else's. */
static bool holds_its_id(const struct tree *tree)
{
    return !tree->ended && pidfd_send_signal(tree->pidfd, 0, NULL, 0) == 0;
}

static void signal_each(const struct pids *chosen, size_t from, int signal)
{
    for (size_t i = from; i < chosen->count; i++)
        kill(chosen->items[i], signal);
}

static void kill_from(pid_t root)
{
    AUTO_PIDS struct pids chosen = {0};
    choose_all(root, &chosen, NULL);
    signal_each(&chosen, 0, SIGKILL);
}

static void stop_from(struct tree *tree, pid_t root)
{
    if (pids_contain(&tree->signalled, root))
        return;
    size_t from = tree->signalled.count;
    choose_for_stop(root, tree->stop_signal, &tree->signalled);
    signal_each(&tree->signalled, from, tree->stop_signal);
    /* A suspended process would sit on the signal until it is killed. */
    signal_each(&tree->signalled, from, SIGCONT);
}

static void press_orphans(struct tree *tree)
{
    for (size_t i = 0; i < tree->orphans.count; i++) {
        if (tree->killed)
            kill_from(tree->orphans.items[i]);
        else if (tree->stop_signal)
            stop_from(tree, tree->orphans.items[i]);
    }
}

/* For a main process that has ended, the sweep does the rest. */
void tree_stop(struct tree *tree, int signal, bool main_knows)
{
    tree->stop_signal = signal;
    if (tree->ended)
        loop_set(poller, 0);
    else if (!main_knows && holds_its_id(tree))
        stop_from(tree, tree->pid);
}

void tree_kill(struct tree *tree)
{
    tree->killed = true;
    if (tree_is_expected(tree))
        end(tree, SIGKILL);
    if (tree->ended)
        loop_set(poller, 0);
    else if (holds_its_id(tree))
        kill_from(tree->pid);
}

struct tree *tree_split(struct tree *tree, int status, uint64_t id,
                        const struct tree_callbacks *callbacks, void *context)
{
    AUTO_PIDS struct pids family = {0};
    choose_all(tree->pid, &family, NULL);
    signal_each(&family, 1, SIGKILL);
    int pidfd = take_fd(&tree->pidfd);
    end(tree, status);
    loop_set(poller, 0);
    return add_tree(tree->pid, pidfd, id, callbacks, context);
}

void tree_signal(struct tree *tree, int signal)
{
    AUTO_PIDS struct pids chosen = {0};
    if (holds_its_id(tree))
        choose_for_signal(tree->pid, signal, &chosen);
    signal_each(&chosen, 0, signal);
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

bool trees_find_orphans(void)
{
    AUTO_PIDS struct pids adopted = {0};
    enum orphan_listing listing = keeper ? orphans_list(&adopted) : LISTING_WHOLE;
    if (listing == LISTING_FAILED)
        loop_set(poller, POLL_STEP);
    if (listing != LISTING_WHOLE)
        return false;
    if (!keeper)
        proc_all(&adopted);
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
    return true;
}

struct tree_usage tree_usage(struct tree *tree)
{
    struct process_facts total = {0};
    AUTO_PIDS struct pids members = {0};
    if (tree_runs(tree))
        choose_all(tree->pid, &members, &total);
    for (size_t i = 0; i < tree->orphans.count; i++)
        choose_all(tree->orphans.items[i], &members, &total);
    return (struct tree_usage){total.memory, total.cpu_ms};
}

static void finish(struct tree *tree)
{
    TAILQ_REMOVE(&emptying, tree, link);
    tdelete(tree, &by_mark, compare_marks);
    tree->callbacks->gone(tree->context);
    pids_free(&tree->signalled);
    pids_free(&tree->orphans);
    free(tree);
    if (!evtimer_pending(strays_timer, NULL))
        loop_set(strays_timer, STRAYS_DELAY);
}

void trees_sweep(void)
{
    if (TAILQ_EMPTY(&emptying) || !trees_find_orphans())
        return;
    bool told_any = false;
    EACH_SAFELY (tree, &emptying) {
        if (!tree->end_told) {
            if (loop_turn_is_spent() && told_any) {
                loop_set(poller, 0);
                return;
            }
            tree->end_told = told_any = true;
            kept_close(&tree->pidfd);
            tree->callbacks->exited(tree->context, tree->status, tree->orphans.count > 0);
        }
        if (tree->orphans.count)
            press_orphans(tree);
        else
            finish(tree);
    }
}

/* Trees end, and are told of, in order. */
bool trees_told_every_exit(void)
{
    return TAILQ_EMPTY(&emptying) || TAILQ_LAST(&emptying, trees)->end_told;
}

static void poll_trees(evutil_socket_t fd, short what, void *unused)
{
    (void)fd, (void)what, (void)unused;
    if (!keeper) {
        EACH_SAFELY (tree, &running)
            if (poll(&(struct pollfd){.fd = tree->pidfd, .events = POLLIN}, 1, 0) > 0)
                end(tree, -1);
        loop_set(poller, POLL_STEP);
    }
    trees_sweep();
}

/* What a main process makes with CLONE_PARENT is no orphan, and only a full list shows it. */
static void look_for_strays(evutil_socket_t fd, short what, void *unused)
{
    (void)fd, (void)what, (void)unused;
    if (keeper)
        trees_kill_strays(false);
}

void trees_init(pid_t keeper_pid, uint64_t identity)
{
    keeper = keeper_pid;
    orphans_init(keeper);
    supervisor = getpid();
    own_marks = (identity >> 1 | (ID_MASK + 1)) & ~ID_MASK;
    poller = loop_timer(poll_trees, NULL);
    strays_timer = loop_timer(look_for_strays, NULL);
}

void trees_keeper_lost(void)
{
    keeper = 0;
    loop_set(poller, 0);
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
        kill_from(pid);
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

void tree_save(struct buffer *out, const char *name, const struct tree *tree)
{
    open_object(out, name);
    add_number_member(out, "pid", tree->pid);
    add_number_member(out, "pidfd", tree->pidfd);
    if (tree->ended)
        add_number_member(out, "status", tree->status);
    if (tree->stop_signal || tree->killed) {
        add_number_member(out, "stop_signal", tree->stop_signal);
        add_flag_member(out, "killed", tree->killed);
        open_array(out, "signalled");
        for (size_t i = 0; i < tree->signalled.count; i++)
            add_number_member(out, NULL, tree->signalled.items[i]);
        close_array(out);
    }
    close_object(out);
}

struct tree *tree_resume(const json_t *saved, uint64_t id, const struct tree_callbacks *callbacks,
                         void *context)
{
    int pidfd = (int)integer_member(saved, "pidfd");
    struct tree *tree = add_tree((pid_t)integer_member(saved, "pid"),
                                 kept_claim(pidfd) ? pidfd : -1, id, callbacks, context);
    tree->stop_signal = (int)integer_member(saved, "stop_signal");
    tree->killed = flag_member(saved, "killed");
    const json_t *signalled = json_object_get(saved, "signalled");
    for (size_t i = 0; i < json_array_size(signalled); i++)
        pids_add(&tree->signalled, (pid_t)json_integer_value(json_array_get(signalled, i)));
    if ((tree->lost = tree->pidfd < 0))
        end(tree, json_object_get(saved, "status") ? (int)integer_member(saved, "status") : -1);
    loop_set(poller, 0);
    return tree;
}

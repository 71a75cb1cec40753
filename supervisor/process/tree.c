#include "supervisor/process/tree.h"

#include <signal.h>
#include <sys/syscall.h>

#include "fs/file.h"
#include "supervisor/loop/kept.h"
#include "supervisor/process/tree_table.h"

bool tree_is_expected(const struct tree *tree)
{
    return !tree->pid && !tree->ended;
}

bool tree_runs(const struct tree *tree)
{
    return tree->pid && !tree->ended;
}

struct tree *tree_launch(struct launch *launch, uint64_t id, const struct tree_callbacks *callbacks,
                         void *context, struct failure *failure)
{
    pid_t pid;
    int pidfd;
    if (!launch_process(launch, tree_mark(id), &pid, &pidfd, failure))
        return NULL;
    kept_add(pidfd);
    return trees_set_process(tree_expect(id, callbacks, context), pid, pidfd);
}

pid_t tree_pid(const struct tree *tree)
{
    return tree->pid;
}

/* Until the keeper has reaped the main process, its id is not anybody else's. */
static bool holds_its_id(const struct tree *tree)
{
    return !tree->ended && syscall(SYS_pidfd_send_signal, tree->pidfd, 0, NULL, 0) == 0;
}

/* `set` is the label of a set of signals in /proc/PID/status. */
static bool has_signal_in(pid_t pid, const char *set, int signal)
{
    return proc_number(pid, "status", set, 16) >> (signal - 1) & 1;
}

static bool ignores(pid_t pid, int signal)
{
    return has_signal_in(pid, "\nSigIgn:", signal);
}

static bool catches(pid_t pid, int signal)
{
    return has_signal_in(pid, "\nSigCgt:", signal);
}

/* By its first argument: the name of a process that runs a script is the script's. */
static bool is_shell(pid_t pid)
{
    static const char *const shells[] = {"sh", "dash", "bash", "ash", "ksh", "mksh", "zsh"};
    AUTO_BUFFER struct buffer arguments = {0};
    if (!proc_read(pid, "cmdline", &arguments))
        return false;
    for (size_t i = 0; i < COUNT(shells); i++)
        if (same_string(path_name(arguments.bytes), shells[i]))
            return true;
    return false;
}

/* A shell starts its background jobs with SIGQUIT ignored. */
static bool is_in_foreground(pid_t pid)
{
    return !ignores(pid, SIGQUIT);
}

/* Adds those who must get the stop signal now: `pid`, and below it whoever it will neither tell
 * nor leave behind by exiting.
 *
 * A program that handles the signal is trusted with its children, as nginx or postgres must be.
 * A shell is the exception: it runs no trap while it waits for a foreground command. */
static void choose_for_stop(pid_t pid, int signal, struct pids *chosen)
{
    pids_add(chosen, pid);
    AUTO_PIDS struct pids children = {0};
    proc_children(pid, 1, &children);
    if (!children.count)
        return;
    bool ignored = ignores(pid, signal);
    bool stuck_shell = catches(pid, signal) && is_shell(pid);
    for (size_t i = 0; i < children.count; i++)
        if (ignored || (stuck_shell && is_in_foreground(children.items[i])))
            choose_for_stop(children.items[i], signal, chosen);
}

/* Adds `pid` or, if that is a shell that would only die of the signal, what it runs. */
static void choose_for_signal(pid_t pid, int signal, struct pids *chosen)
{
    AUTO_PIDS struct pids children = {0};
    if (signal != SIGKILL && is_shell(pid) && !ignores(pid, signal) && !catches(pid, signal))
        proc_children(pid, 1, &children);
    if (!children.count)
        pids_add(chosen, pid);
    for (size_t i = 0; i < children.count; i++)
        choose_for_signal(children.items[i], signal, chosen);
}

/* Adds `pid` and all below it, parents first. `total` may be NULL; else their usage is added. */
static void choose_all(pid_t pid, struct pids *chosen, struct process_facts *total)
{
    size_t next = chosen->count;
    for (pids_add(chosen, pid); next < chosen->count; next++) {
        struct process_facts facts;
        if (!proc_facts(chosen->items[next], &facts))
            continue;
        proc_children(chosen->items[next], facts.threads, chosen);
        if (total) {
            total->memory += facts.memory;
            total->cpu_ms += facts.cpu_ms;
        }
    }
}

static void signal_each(const struct pids *chosen, size_t from, int signal)
{
    for (size_t i = from; i < chosen->count; i++)
        kill(chosen->items[i], signal);
}

void kill_with_descendants(pid_t root)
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

void tree_signal_orphans(struct tree *tree)
{
    for (size_t i = 0; i < tree->orphans.count; i++) {
        if (tree->killed)
            kill_with_descendants(tree->orphans.items[i]);
        else if (tree->stop_signal)
            stop_from(tree, tree->orphans.items[i]);
    }
}

/* For a main process that has ended, the sweep does the rest. */
void tree_stop(struct tree *tree, int signal, bool main_knows)
{
    tree->stop_signal = signal;
    if (tree->ended)
        trees_sweep_soon();
    else if (!main_knows && holds_its_id(tree))
        stop_from(tree, tree->pid);
}

void tree_kill(struct tree *tree)
{
    tree->killed = true;
    if (tree_is_expected(tree))
        trees_note_end(tree, SIGKILL);
    if (tree->ended)
        trees_sweep_soon();
    else if (holds_its_id(tree))
        kill_with_descendants(tree->pid);
}

struct tree *tree_split(struct tree *tree, int status, uint64_t id,
                        const struct tree_callbacks *callbacks, void *context)
{
    AUTO_PIDS struct pids family = {0};
    choose_all(tree->pid, &family, NULL);
    signal_each(&family, 1, SIGKILL);
    int pidfd = take_fd(&tree->pidfd);
    trees_note_end(tree, status);
    trees_sweep_soon();
    return trees_set_process(tree_expect(id, callbacks, context), tree->pid, pidfd);
}

void tree_signal(struct tree *tree, int signal)
{
    AUTO_PIDS struct pids chosen = {0};
    if (holds_its_id(tree))
        choose_for_signal(tree->pid, signal, &chosen);
    signal_each(&chosen, 0, signal);
}

/* A lone process that has not run since it was measured has neither grown nor forked. Asking its
 * clock first saves over half of the time of `molt status` with a thousand idle apps. */
struct tree_usage tree_usage(struct tree *tree)
{
    uint64_t clock = tree_runs(tree) && !tree->orphans.count ? proc_cpu_clock(tree->pid) : 0;
    if (clock && clock == tree->usage_clock)
        return tree->usage;
    struct process_facts total = {0};
    AUTO_PIDS struct pids members = {0};
    if (tree_runs(tree))
        choose_all(tree->pid, &members, &total);
    for (size_t i = 0; i < tree->orphans.count; i++)
        choose_all(tree->orphans.items[i], &members, &total);
    tree->usage_clock = members.count == 1 && total.memory ? clock : 0;
    return tree->usage = (struct tree_usage){total.memory, total.cpu_ms};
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
    struct tree *tree = tree_expect(id, callbacks, context);
    trees_set_process(tree, (pid_t)integer_member(saved, "pid"), kept_claim(pidfd) ? pidfd : -1);
    tree->stop_signal = (int)integer_member(saved, "stop_signal");
    tree->killed = flag_member(saved, "killed");
    const json_t *signalled = json_object_get(saved, "signalled");
    for (size_t i = 0; i < json_array_size(signalled); i++)
        pids_add(&tree->signalled, (pid_t)json_integer_value(json_array_get(signalled, i)));
    if ((tree->lost = tree->pidfd < 0))
        trees_note_end(tree, json_object_get(saved, "status") ? (int)integer_member(saved, "status")
                                                              : -1);
    trees_sweep_soon();
    return tree;
}

#include "supervisor/process/signalling.h"

#include <signal.h>

#include "fs/file.h"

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

/* A program that handles the signal is trusted with its children, as nginx or postgres must be.
 * A shell is the exception: it runs no trap while it waits for a foreground command. */
void choose_for_stop(pid_t pid, int signal, struct pids *chosen)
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

void choose_for_signal(pid_t pid, int signal, struct pids *chosen)
{
    AUTO_PIDS struct pids children = {0};
    if (signal != SIGKILL && is_shell(pid) && !ignores(pid, signal) && !catches(pid, signal))
        proc_children(pid, 1, &children);
    if (!children.count)
        pids_add(chosen, pid);
    for (size_t i = 0; i < children.count; i++)
        choose_for_signal(children.items[i], signal, chosen);
}

void choose_all(pid_t pid, struct pids *chosen, struct process_facts *total)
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

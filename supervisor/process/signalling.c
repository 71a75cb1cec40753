#include "supervisor/process/signalling.h"

#include <signal.h>

/* A shell starts its background jobs with SIGQUIT ignored. */
static bool is_in_foreground(pid_t pid)
{
    return proc_reaction(pid, SIGQUIT) != REACTION_IGNORES;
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
    enum reaction reaction = proc_reaction(pid, signal);
    bool stuck_shell = reaction == REACTION_CATCHES && proc_is_shell(pid);
    for (size_t i = 0; i < children.count; i++)
        if (reaction == REACTION_IGNORES || (stuck_shell && is_in_foreground(children.items[i])))
            choose_for_stop(children.items[i], signal, chosen);
}

void choose_for_signal(pid_t pid, int signal, struct pids *chosen)
{
    AUTO_PIDS struct pids children = {0};
    if (signal != SIGKILL && proc_is_shell(pid) && proc_reaction(pid, signal) == REACTION_DEFAULT)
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

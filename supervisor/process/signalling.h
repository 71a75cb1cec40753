/* Getting a signal to the program that is meant, whatever wraps it. */
#pragma once

#include "supervisor/process/proc.h"

/* Adds those who must get the stop signal now: `pid`, and below it whoever it will neither tell
 * nor leave behind by exiting. */
void choose_for_stop(pid_t pid, int signal, struct pids *chosen);
/* Adds `pid` or, if that is a shell that would only die of the signal, what it runs. */
void choose_for_signal(pid_t pid, int signal, struct pids *chosen);
/* Adds `pid` and all below it, parents first. `total` may be NULL; else their usage is added. */
void choose_all(pid_t pid, struct pids *chosen, struct process_facts *total);

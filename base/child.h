/* Running one program, and outlasting it. */
#pragma once

#include <signal.h>
#include <sys/types.h>

/* Blocks SIGCHLD and the signals that users send, and returns them. Call it first. */
sigset_t hold_signals(void);
/* Searches PATH. The child has the signal mask from before hold_signals, and gets `orphan_signal`,
 * unless that is 0, if this thread ends first. As in a shell, one that cannot run says so and exits
 * with 127. -1 with errno if there is no child. */
pid_t start_child(char *const *command, int orphan_signal);
/* Passes held signals on to it, and reaps any other child. Returns its status from wait(2). */
int await_child(pid_t child);

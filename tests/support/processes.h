/* What /proc says about processes. A zombie is not alive, and counts only as a zombie. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

bool is_alive(pid_t pid);
size_t count_descriptors(pid_t pid);
/* The number after `field` in /proc/PID/status, such as "VmRSS" (kB), "Uid" or "PPid"; else -1. */
long process_number(pid_t pid, const char *field);
/* The variable's value as the process started, or NULL. */
const char *process_variable(pid_t pid, const char *name);

/* Waits until its first thread has slept for a quarter of a second on end. */
void await_rest(pid_t pid);

/* Ends in 0. */
const pid_t *list_descendants(pid_t ancestor);
size_t count_descendants(pid_t ancestor);
size_t count_zombies(pid_t ancestor);
/* Among the test's descendants, those whose command line contains `words`. */
size_t count_processes(const char *words);
/* The first of those, or 0. */
pid_t find_process(const char *words);
/* One line for each: pid, state and command line. */
const char *describe_descendants(pid_t ancestor);

/* Fails the test unless `pid` is one of its descendants, so a wrong number hits no stranger. */
void send_signal(pid_t pid, int signal);
void kill_descendants(void);

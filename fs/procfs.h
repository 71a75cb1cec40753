/* Reading /proc. A process that has gone gives false, 0, or nothing. */
#pragma once

#include "base/buffer.h"

/* All zeros is an empty list. */
struct pids {
    pid_t *items;
    size_t count;
};

void pids_add(struct pids *list, pid_t pid);
bool pids_contain(const struct pids *list, pid_t pid);
void pids_free(struct pids *list);
#define AUTO_PIDS __attribute__((cleanup(pids_free)))

/* Appends /proc/PID/NAME. */
bool proc_read(pid_t pid, const char *name, struct buffer *text);
/* The number that follows `label` in that file. */
uint64_t proc_number(pid_t pid, const char *name, const char *label, int base);

/* These append. With `threads` at 1, only children of the main thread are found. */
bool proc_children(pid_t pid, unsigned threads, struct pids *children);
void proc_all(struct pids *all);

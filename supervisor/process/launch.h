/* Starting a program as a child of the keeper, in a session of its own, with nothing of molt's. */
#pragma once

#include <linux/filter.h>

#include "base/failure.h"
#include "supervisor/process/identity.h"
#include "supervisor/settings/settings.h"

enum {
    MOST_LAUNCH_FDS = 32
};

struct launch {
    /* The program is `program_fd` if that is set, else the first of `programs` that can run. */
    int program_fd;
    struct strings programs;
    struct strings arguments;
    struct strings environment;
    const char *pid_variable; /* if set, names one more variable, holding the new process's id */
    char *directory;          /* NULL to inherit */
    int umask;                /* -1 to inherit */
    const struct limit *limits;
    size_t limit_count;
    const struct identity *identity;
    int fds[MOST_LAUNCH_FDS]; /* become 0, 1, 2 and so on; borrowed */
    size_t fd_count;
    const struct sock_fprog *filter; /* for seccomp, or NULL */
    int listener;                    /* out: the filter's descriptor */
};

/* Once, before any launch. Raises molt's limit on descriptors; apps get the one it was given. */
void launch_init(void);
/* The failure names the step that failed. `mark` is explained in tree.h. */
bool launch_process(struct launch *launch, uint64_t mark, pid_t *pid, int *pidfd,
                    struct failure *failure);
void launch_free(struct launch *launch);

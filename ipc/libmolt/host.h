/* Starting a private supervisor. molt-host does the work, since it must outlive this process to
 * clear up after it; supervisor/host/main.c says how the two talk. */
#pragma once

#include <sys/types.h>

struct private_host {
    int socket;   /* to molt-host; -1 if there is none */
    pid_t helper; /* molt-host itself */
    pid_t owner;  /* who started it, or 0: a fork of the host must not end the supervisor */
};

/* Gives the state directory, which the caller frees. Call host_end also after a failure. */
char *host_start(struct private_host *host, char **error);
/* Ends molt-host, and waits until all is cleared away. */
void host_end(struct private_host *host);

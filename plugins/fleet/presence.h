/* The node's lease, and the key on it which says that the node is up. A master has the lease alone:
 * renewing it is how a member of etcd that hangs, and so leaves a watch silent, is found out. */
#pragma once

#include <stdint.h>

/* A thread's body. It wakes the threads when the lease comes or goes. */
void presence_run(void *unused);
/* 0 while there is none. */
int64_t presence_lease(void);
/* Gives the lease up, so that nobody waits for it to run out. After the threads have stopped. */
void presence_end(void);

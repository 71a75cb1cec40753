/* What this domain asks of the supervisor, from any thread.
 *
 * No thread is set aside to read answers. Whoever is waiting reads, and hands on what is another's:
 * the main thread, and at most one other at a time. */
#pragma once

#include "ipc/message.h"

enum request_kind {
    REQUEST_REPEATABLE, /* the supervisor alone answers it; sent again if that was killed */
    REQUEST_ONCE,       /* its answer may depend on this domain's methods */
};

/* Without this, every request fails. */
bool requests_init(char **error);
/* Returns 0 and the result, or a code and its message. `params` is checked JSON. */
int request(enum request_kind kind, const char *method, struct slice params, char **answer);

/* The rest is for the main thread. */

/* -1 if there is none to watch. */
int requests_socket(void);
/* Reads what has arrived, without waiting. */
void requests_collect(void);
/* Gives the `event` hooks the oldest notification. False if there is none. */
bool requests_tell_notification(void);

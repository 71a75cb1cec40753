/* The fleet's threads. Each is a loop that looks at how things stand, does what that calls for, and
 * sleeps until the bell rings. Whoever changes anything rings it, for all. */
#pragma once

#include "base/memory.h"
#include "base/units.h"

bool thread_start(void (*body)(void *), void *context, char **error);
/* Tells them all to end, and waits a little for that. */
void threads_stop(void);
/* Always false outside these threads, so that their creator can tidy up after them. */
bool is_stopping(void);

void ring(void);
/* Returns at once if the bell has rung since this thread last waited. `limit` may be NEVER. */
void await_ring(millis limit);
/* For waiting elsewhere: a descriptor, or -1, that is readable from a ring until `hush_bell`. */
int own_bell(void);
void hush_bell(void);

/* Only stopping cuts it short. */
void rest(millis duration);

/* Writes to the fleet app's log. */
PRINTF(1, 2) void note(const char *text, ...);

struct retry {
    const char *subject;
    millis delay;
    char *complaint;
};

#define AUTO_RETRY __attribute__((cleanup(retry_reset)))

/* Logs the error unless it is the last one again, and rests longer each time. */
void retry_later(struct retry *retry, const char *error);
void retry_reset(struct retry *retry);

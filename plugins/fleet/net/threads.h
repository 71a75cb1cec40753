/* The fleet's threads. Each is a loop that looks at how things stand, does what that calls for, and
 * sleeps until it is woken. Whoever changes anything wakes them all. */
#pragma once

#include "base/memory.h"
#include "base/units.h"

bool thread_start(void (*body)(void *), void *context, char **error);
/* Tells them all to end, and waits a little for that. */
void threads_stop(void);
/* Always false outside these threads, so that their creator can tidy up after them. */
bool is_stopping(void);

void wake_threads(void);
/* Returns at once if this thread was woken since it last waited. `limit` may be NEVER. */
void await_wake(millis limit);
/* For waiting elsewhere: a descriptor, or -1, that is readable from a wake-up until
 * `clear_wake_fd`. */
int own_wake_fd(void);
void clear_wake_fd(void);

/* Only stopping cuts it short. */
void pause_for(millis duration);

/* Writes to the fleet app's log. */
PRINTF(1, 2) void note(const char *text, ...);

struct fleet_retry {
    const char *subject;
    millis delay;
    char *reason;
};

#define AUTO_RETRY __attribute__((cleanup(retry_reset)))

/* Logs the error unless it is the last one again, and pauses longer each time. */
void retry_later(struct fleet_retry *retry, const char *error);
void retry_reset(struct fleet_retry *retry);
/* Until the fleet stops: takes the step whenever the thread is woken, and again if it fails. */
void repeat_step(const char *subject, bool (*step)(void *context, char **error), void *context);

/* Staying awake between messages that follow each other closely.
 *
 * Waking a processor that has gone idle can cost several times what a call does. So in a quick run
 * of messages, a process looks for the next one for about that long before it sleeps, giving way to
 * anything else that can run. Looking in vain is held to a fiftieth of the time. */
#pragma once

#include <stdbool.h>

#include "base/units.h"

/* All zeros to begin with. For one thread. */
struct spin {
    unsigned run;       /* messages that came close together */
    micros last;        /* the latest of them */
    micros since;       /* when this wait began, or 0 */
    micros paid_off_at; /* the time wasted so far */
};

void spin_note_message(struct spin *spin);
/* Ask before each wait. True means: do not sleep, only look. */
bool spin_again(struct spin *spin);

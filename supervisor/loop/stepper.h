/* Work that grows with the number of apps, domains or files. It is done in steps that share a
 * couple of milliseconds of each turn of the loop, so that nothing else waits for long. */
#pragma once

#include "supervisor/loop/loop.h"

struct stepper {
    bool (*step)(void *context); /* false once there is nothing left to do */
    void *context;
    struct event *timer;
};

/* Takes one step regardless, so that none starves, and more while this turn has time. The rest
 * follows in later turns. */
void stepper_run(struct stepper *stepper);
/* The same, from the loop, after `delay`. */
void stepper_schedule(struct stepper *stepper, millis delay);

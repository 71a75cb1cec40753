/* Slow work, off the event loop. Threads exist only while there is work for them. */
#pragma once

#include <stdbool.h>

/* Jobs in one lane run one at a time, in order. All zeros is an idle lane; it must outlive its
 * jobs, though the last job's `done` may free it. */
struct lane {
    struct work_job *first, *last;
    enum {
        LANE_ORDINARY,
        LANE_DISPENSABLE, /* the process may exit in the middle of its jobs */
        LANE_MAY_HANG,    /* so nothing ever waits for it */
        LANE_KINDS,
    } kind;
};

/* After loop_init. */
void work_init(void);
/* Calls `run` on another thread and then `done` on the loop's. A job that was waiting in the lane
 * starts after that `done` has returned; one that `done` submits may start at once. */
void work_submit(struct lane *lane, void (*run)(void *), void (*done)(void *), void *context);
/* Whether any job is unfinished. */
bool work_pending(void);
/* The same, but for dispensable lanes, which may never be idle. */
bool work_indispensable(void);

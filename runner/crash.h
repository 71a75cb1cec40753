/* Crash reports, on standard error. They use no heap and a stack of their own, so they outlive
 * the damage that they describe. */
#pragma once

/* Handles the signals of faults, and watches the calling thread. */
void crash_init(void);
/* From now on, a process that has crashed tells the supervisor and stays, suspended, for a
 * debugger. */
void crash_hold(void);

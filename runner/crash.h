/* Crash reports, on standard error. They use no heap and a stack of their own, so they outlive
 * the damage that they describe. */
#pragma once

#include <stdbool.h>

/* Handles the signals of faults, and watches the calling thread. With `hold`, a process that has
 * crashed tells the supervisor and stays, suspended, for a debugger. */
void crash_init(bool hold);

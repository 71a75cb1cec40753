/* The main thread: it takes the supervisor's orders, and runs hooks and methods one at a time. */
#pragma once

#include <stdbool.h>

/* Until the domain is to stop. `load_error` is NULL if the modules loaded. Gives the exit status.
 */
int orders_serve(const char *load_error);

/* One step of waiting for the supervisor's answer inside a hook or a method. With `serve`, calls
 * from other domains run meanwhile, since the answer may depend on them. All else waits its turn.
 */
void orders_wait(bool serve);

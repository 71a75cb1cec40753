/* What the modules' `event` hooks hear. */
#pragma once

#include "runner/modules.h"

/* The app's module hears first, and its manager last. As safe in a signal handler as they are. */
void events_emit(molt_event event, const char *detail);
/* Tells of the libraries that have appeared since last time; cheap when there are none. */
void events_notice_libraries(void);
/* Call it once the module is open, so that it hears of an exit before its destructors run. */
void events_watch_exit(struct module *module);

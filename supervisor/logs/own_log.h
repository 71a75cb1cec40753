/* molt's own log, through log4c, and the console that it shares with apps' output. */
#pragma once

#include "base/memory.h"
#include "base/units.h"

enum severity {
    SEVERITY_DEBUG,
    SEVERITY_INFO,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
};

/* Logs to standard error and to DIRECTORY/molt.log. With `show_apps`, apps' lines also go to
 * standard output, each behind its app's name. */
void own_log_open(const char *directory, bool show_apps);
/* A `log_level` of the config. */
void own_log_set_level(const char *level);
/* `app` may be NULL. Whatever the message holds, it cannot pass for another entry. */
PRINTF(3, 4) void own_log(enum severity severity, const char *app, const char *text, ...);
/* Lets the console take what is buffered: until it has stalled for `patience`, and at most for five
 * times that. */
void own_log_close(millis patience);

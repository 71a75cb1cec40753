/* Replacing the supervisor under running apps. */
#pragma once

#include <stddef.h>

/* Sends it the signal, and waits until another one answers. */
void kill_supervisor(int signal);
/* The log of an app that is the fixture ledger.so, with timestamps off, must count from 1 without
 * a gap or a repeat. Returns how far. */
size_t check_numbered_log(const char *app);

/* Checks on what the fixture "chatter" printed. */
#pragma once

#include "tests/support/harness.h"

#define APP_LOG(name) "state/logs/apps/" name ".log"

/* Starts molt, quietly, with a chatter named "chat" that has these settings too. */
void start_chatter(const char *settings);
/* Insists that each chatter's lines are there, whole, once and in order, from its first to its
 * last. They may have timestamps. Returns how many chatters there were. */
size_t check_chatters(const char *lines);

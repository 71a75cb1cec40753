/* A descriptor that molt shares with others and must neither wait for nor make non-blocking. A
 * thread, started for the first line, writes to it.
 *
 * An outlet that is `behind` asks its producers to pause. One whose reader has all but stopped
 * stops asking, and drops lines until it has caught up. It then says how many. */
#pragma once

#include "base/memory.h"
#include "base/units.h"

struct outlet;

NEVER_NULL struct outlet *outlet_new(int fd);
/* `precious` lines are only dropped once much more has piled up. */
void outlet_add(struct outlet *outlet, const char *lines, size_t length, bool precious);
bool outlet_behind(struct outlet *outlet);
bool outlet_dropping(struct outlet *outlet);
/* Waits until all is written, or the reader has stalled for `patience`, or `deadline` comes. */
void outlet_flush(struct outlet *outlet, millis patience, millis deadline);

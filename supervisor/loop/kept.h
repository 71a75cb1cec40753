/* Descriptors that outlive this process.
 *
 * The keeper holds a copy of each under the same number, and the next supervisor inherits them.
 * So a saved record names a descriptor by its number. With no keeper, as in a unit test, these
 * only close. */
#pragma once

#include <stdbool.h>

/* Call this before any record names `fd`. */
void kept_add(int fd);
/* Makes `fd` a copy of `fresh`. The keeper learns of it within this turn; until then, it has what
 * `fd` was. */
bool kept_replace(int fd, int fresh);
/* Closes it, here and in the keeper, at the end of this turn of the loop, once no saved record
 * names it. Leaves -1; does nothing if it is -1 already. */
void kept_close(int *fd);
/* While resuming: claims an inherited descriptor. False if there is no such one. Those that
 * nobody claims are closed. */
bool kept_claim(int fd);

/* For the link to the keeper: starts with what was inherited, and tells `tell` of each change. */
void kept_init(int lowest, void (*tell)(int fd, bool keep));
void kept_close_unclaimed(void);
void kept_end_turn(void);

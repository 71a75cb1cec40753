/* A child copies the descriptor table up to the highest number that it needs, and closes the rest
 * one by one. With thousands of apps that would cost more than the launch itself, so what a child
 * needs is shown to it at low numbers that are set aside for this. */
#pragma once

#include <stddef.h>

/* Before any thread starts. `filler` is any descriptor that stays open. */
void staging_init(int filler);
/* Replaces high numbers in `fds` by low copies, as far as there is room, until `staging_end`. */
void staging_begin(int *fds, size_t count);
void staging_end(void);

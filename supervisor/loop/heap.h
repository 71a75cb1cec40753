/* When freed memory goes back to the system. What is given back must be faulted in again, so the
 * heap is kept small at rest, and left alone while it is in heavy use. */
#pragma once

void heap_init(void);
/* For the loop's thread: a large message is passing, and others may follow. */
void heap_expect_large(void);
/* Gives back what is free, if that is much. For any thread. */
void heap_trim(void);

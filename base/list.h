/* Walks over the tail queues of <sys/queue.h>, for members whose entry is named `link`. */
#pragma once

#include <sys/queue.h>

#define EACH(item, list)                                                                           \
    for (__typeof__ (&*TAILQ_FIRST(list))(item) = TAILQ_FIRST(list); (item);                       \
         (item) = TAILQ_NEXT(item, link))

/* The body may remove `item`, and no other member. */
#define EACH_SAFELY(item, list)                                                                    \
    for (__typeof__ (&*TAILQ_FIRST(list))(item) = TAILQ_FIRST(list), item##_next;                  \
         (item) && (item##_next = TAILQ_NEXT(item, link), 1); (item) = item##_next)

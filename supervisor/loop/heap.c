#include "supervisor/loop/heap.h"

#include <malloc.h>

#include "supervisor/loop/loop.h"

#define LULL ((millis)100)

enum {
    WORTH_TRIMMING = 512 << 10,
    MAPPED_APART = 4 << 20,
    /* Under large messages. The second is the most that glibc takes. */
    KEPT_IN_USE = 128 << 20,
    MAPPED_IN_USE = 32 << 20,
};

static struct event *timer; /* while large messages pass */

/* Fixed, or glibc raises them after one large snapshot and the workers' arena never shrinks. */
static void set_thresholds(int trimmed, int mapped)
{
    mallopt(M_TRIM_THRESHOLD, trimmed);
    mallopt(M_MMAP_THRESHOLD, mapped);
}

void heap_init(void)
{
    mallopt(M_ARENA_MAX, 2);
    set_thresholds(WORTH_TRIMMING, MAPPED_APART);
}

void heap_trim(void)
{
    if (mallinfo2().fordblks > WORTH_TRIMMING)
        malloc_trim(0);
}

static void on_lull(evutil_socket_t fd, short what, void *unused)
{
    (void)fd, (void)what, (void)unused;
    loop_forget(&timer);
    set_thresholds(WORTH_TRIMMING, MAPPED_APART);
    heap_trim();
}

void heap_expect_large(void)
{
    if (!timer) {
        timer = loop_timer(on_lull, NULL);
        set_thresholds(KEPT_IN_USE, MAPPED_IN_USE);
    }
    loop_set(timer, LULL);
}

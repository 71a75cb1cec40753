#include "base/spin.h"

#include <sched.h>

#define CLOSE ((micros)200)
#define LONGEST_LOOK ((micros)50)
/* So much may be wasted at once, as an interrupt may make any one look fail. */
#define ALLOWANCE ((micros)500)

enum {
    SHORTEST_RUN = 8,
    WASTE_RATIO = 50,
};

/* On a single one, nothing is idle while a message is being made. */
static bool has_many_processors(void)
{
    static int count;
    cpu_set_t allowed;
    if (!count)
        count =
            sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    return count > 1;
}

void spin_note_message(struct spin *spin)
{
    micros now = monotonic_micros();
    bool goes_on = now - spin->last <= CLOSE && now >= spin->paid_off_at - WASTE_RATIO * ALLOWANCE;
    spin->run = goes_on ? spin->run + (spin->run < SHORTEST_RUN) : 0;
    spin->last = now;
    spin->since = 0;
}

/* On a busy machine, giving way can take milliseconds. That counts as waste too. */
bool spin_again(struct spin *spin)
{
    if (spin->run < SHORTEST_RUN || !has_many_processors())
        return false;
    if (!spin->since)
        spin->since = monotonic_micros();
    sched_yield();
    micros now = monotonic_micros(), looked = now - spin->since;
    if (looked <= LONGEST_LOOK)
        return true;
    spin->paid_off_at = (spin->paid_off_at > now ? spin->paid_off_at : now) + WASTE_RATIO * looked;
    spin->run = 0;
    return false;
}

#include "supervisor/process/usage.h"

#include "supervisor/process/signalling.h"

/* A lone process that has not run since it was measured has neither grown nor forked. Its clock is
 * far cheaper to read than /proc. */
static struct usage measure_main(struct gauge *gauge, pid_t main)
{
    uint64_t clock = proc_cpu_clock(main);
    if (clock && clock == gauge->clock)
        return gauge->usage;
    struct process_facts total = {0};
    AUTO_PIDS struct pids members = {0};
    choose_all(main, &members, &total);
    gauge->clock = members.count == 1 && total.memory ? clock : 0;
    return gauge->usage = (struct usage){total.memory, total.cpu_ms};
}

struct usage usage_measure(struct gauge *gauge, pid_t main, const struct pids *orphans)
{
    struct usage own = main ? measure_main(gauge, main) : (struct usage){0};
    struct process_facts total = {.memory = own.memory, .cpu_ms = own.cpu_ms};
    AUTO_PIDS struct pids members = {0};
    for (size_t i = 0; i < orphans->count; i++)
        choose_all(orphans->items[i], &members, &total);
    return (struct usage){total.memory, total.cpu_ms};
}

/* The proportional set size of all of a supervisor's processes, with no other one running. */
#include "tests/bench/fleet.h"

static void measure_memory(size_t size)
{
    const struct supervisor *supervisors[] = {&molt_supervisor, &runit, &s6, &supervisord, &pm2};
    struct measure memory = {
        .work = text("Own memory with %zu service%s", size, size > 1 ? "s" : ""), .unit = "MiB"};
    const char *best = NULL;
    for (size_t i = 0; i < COUNT(supervisors); i++) {
        const char *name = supervisors[i]->name;
        struct fleet *fleet =
            start_fleet((struct fleet){.supervisor = supervisors[i], .size = size});
        pause_for(1500);
        record(&memory, name, sum_over(fleet, false, memory_of));
        kill_descendants();
        if (i > 0 && (!best || median(&memory, name) < median(&memory, best)))
            best = name;
    }
    if (size == 1)
        aim_at_most(&memory, 2);
    else
        aim_to_beat(&memory, best, 5);
    print_measure(&memory);
}

Row(8)
{
    measure_memory(1);
    measure_memory(100);
    if (sized(true, false))
        measure_memory(1000);
}

/* From the supervisor's launch to the report of the last service. */
#include "tests/bench/fleet.h"

static void record_start(struct measure *measure, const struct supervisor *supervisor, size_t size)
{
    struct fleet *fleet = start_fleet((struct fleet){.supervisor = supervisor, .size = size});
    record(measure, supervisor->name, fleet->running - fleet->launched);
    kill_descendants();
}

Row(6)
{
    const struct supervisor *quick[] = {&molt_supervisor, &s6, &runit, &least};
    size_t size = sized(1000, 50);
    struct measure start = {.work = text("Start %zu services", size), .unit = "ms"};
    for (size_t round = 0; round < sized(7, 1); round++)
        for (size_t i = 0; i < COUNT(quick); i++)
            record_start(&start, quick[i], size);
    record_start(&start, &supervisord, size);
    record_start(&start, &pm2, size);
    aim_to_beat(&start, median(&start, "s6") < median(&start, "runit") ? "s6" : "runit", 2);
    aim_within(&start, "floor", 1.25);
    start.either_target = true;
    print_measure(&start);
}

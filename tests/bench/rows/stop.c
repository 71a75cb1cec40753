/* From the signal to the supervisor until it and every service are gone. */
#include <signal.h>

#include "tests/bench/fleet.h"

static double time_stop(const struct supervisor *supervisor, size_t size)
{
    struct fleet *fleet = start_fleet((struct fleet){.supervisor = supervisor, .size = size});
    pause_for(1500);
    double began = precise_ms();
    CHECK(kill(fleet->root, supervisor->stop_signal) == 0);
    reap_children(true);
    return precise_ms() - began;
}

Row(7)
{
    const struct supervisor *supervisors[] = {&molt_supervisor, &s6, &runit, &least};
    size_t size = sized(1000, 50);
    struct measure stop = {.work = text("Stop %zu services", size), .unit = "ms"};
    for (size_t round = 0; round < sized(7, 1); round++)
        for (size_t i = 0; i < COUNT(supervisors); i++)
            record(&stop, supervisors[i]->name, time_stop(supervisors[i], size));
    aim_to_beat(&stop, "s6", 5);
    print_measure(&stop);
}

/* Context switches of every thread of a supervisor while nothing happens. */
#include <glob.h>
#include <math.h>

#include "fs/file.h"
#include "tests/bench/fleet.h"

static double switches_of(pid_t pid)
{
    glob_t threads;
    long sum = 0;
    if (glob(text("/proc/%d/task/*", pid), 0, NULL, &threads) != 0)
        return 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        pid_t thread = first_number(path_name(threads.gl_pathv[i]));
        sum += process_number(thread, "voluntary_ctxt_switches") +
               process_number(thread, "nonvoluntary_ctxt_switches");
    }
    globfree(&threads);
    return (double)sum;
}

Row(9)
{
    const struct supervisor *supervisors[] = {&molt_supervisor, &s6, &runit, &supervisord, &pm2};
    struct fleet *fleets[COUNT(supervisors)];
    double before[COUNT(supervisors)];
    for (size_t i = 0; i < COUNT(fleets); i++)
        fleets[i] = start_fleet((struct fleet){.supervisor = supervisors[i], .size = 10});
    /* Until the default probation is over, and what it sets off has been done. */
    pause_for(12 * SECOND);

    size_t seconds = sized(10, 2);
    for (size_t i = 0; i < COUNT(fleets); i++)
        before[i] = sum_over(fleets[i], false, switches_of);
    pause_for((millis)seconds * SECOND);
    struct measure idle = {.work = "Idle with 10 services",
                           .unit = text("wake-ups in %zu s", seconds)};
    for (size_t i = 0; i < COUNT(fleets); i++)
        record(&idle, supervisors[i]->name,
               fabs(sum_over(fleets[i], false, switches_of) - before[i]));
    aim_at_most(&idle, 0);
    print_measure(&idle);
}

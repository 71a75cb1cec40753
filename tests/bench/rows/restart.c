/* From SIGKILL to the report of the replacement. Each service is killed once, after it has been up
 * for over two seconds, so no supervisor is backing off. */
#include <signal.h>

#include "tests/bench/fleet.h"

enum {
    SAMPLES_IF_SLOW = 3,
    SLOW_MS = 500,
};

static void record_restarts(struct measure *measure, struct fleet *const *fleets, size_t count)
{
    pause_for(2500);
    for (size_t round = 0; round < fleets[0]->size; round++) {
        for (size_t i = 0; i < count; i++) {
            const char *name = fleets[i]->supervisor->name;
            if (round >= SAMPLES_IF_SLOW && median(measure, name) > SLOW_MS)
                continue;
            pause_for(50);
            double began = precise_ms();
            CHECK(kill(fleets[i]->services[round], SIGKILL) == 0);
            record(measure, name, await_report(fleets[i]).time - began);
        }
    }
}

static struct fleet *services_under(const struct supervisor *supervisor)
{
    return start_fleet((struct fleet){.supervisor = supervisor, .size = sized(25, 5)});
}

Row(4)
{
    const struct supervisor *supervisors[] = {&molt_supervisor, &runit, &s6, &server_starter, &pm2,
                                              &supervisord,     &least};
    struct fleet *fleets[COUNT(supervisors)];
    for (size_t i = 0; i < COUNT(fleets); i++)
        fleets[i] = services_under(supervisors[i]);

    struct measure restart = {.work = "A command is killed, until it runs again", .unit = "ms"};
    record_restarts(&restart, fleets, COUNT(fleets));
    aim_within(&restart, "floor", 1.25);
    print_measure(&restart);
}

static const char *const *configure_standbys(struct fleet *fleet)
{
    return joined_words(WORDS(fixture("bench-floor"), text("%zu", fleet->size)), NULL);
}

Row(5)
{
    put_fixture("bench-module.so", "app/module.so", 1, "load=500ms");
    struct fleet *starters = services_under(&server_starter);
    struct fleet *modules = start_fleet((struct fleet){.supervisor = &molt_supervisor,
                                                       .size = starters->size,
                                                       .program = sandbox_path("app/module.so"),
                                                       .settings = "standby = 1;"});
    const struct supervisor waker = {.name = "floor", .configure = configure_standbys};
    struct fleet *fleets[] = {modules, starters, services_under(&waker)};

    struct measure restart = {
        .work = "The same for a module with `standby`, whose `load` takes 500 ms", .unit = "ms"};
    record_restarts(&restart, fleets, COUNT(fleets));
    aim_to_beat(&restart, server_starter.name, 2.5);
    print_measure(&restart);
}

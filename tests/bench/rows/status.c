/* The whole command, from its launch to its exit. */
#include "tests/bench/fleet.h"

static struct fleet *services_under(const struct supervisor *supervisor)
{
    return start_fleet((struct fleet){.supervisor = supervisor, .size = 100});
}

static const char *const *sv_status(const struct fleet *fleet)
{
    const char *const *command = joined_words(WORDS("/usr/bin/sv", "status"), NULL);
    for (size_t i = 0; i < fleet->size; i++)
        command = joined_words(command, WORDS(text("s%zu", i)));
    setenv("SVDIR", fleet_path(fleet, "scan"), 1);
    return command;
}

Row(10)
{
    talk_to(services_under(&molt_supervisor));
    const char *const *sv = sv_status(services_under(&runit));
    const char *config = fleet_path(services_under(&supervisord), "supervisord.conf");
    setenv("PM2_HOME", fleet_path(services_under(&pm2), "pm2"), 1);
    pause_for(2 * SECOND);

    struct measure status = {.work = "The status command, with 100 services", .unit = "ms"};
    for (size_t round = 0; round < sized(100, 20); round++) {
        record(&status, "molt", time_command(WORDS(BUILD_DIRECTORY "/bin/molt", "status")));
        record(&status, "`sv`", time_command(sv));
    }
    for (size_t round = 0; round < sized(5, 1); round++) {
        record(&status, "`supervisorctl`",
               time_command(WORDS("supervisorctl", "-c", config, "status")));
        record(&status, "`pm2`", time_command(WORDS("pm2", "list")));
    }
    aim_within(&status, "`sv`", 1);
    print_measure(&status);
}

/* From the rename of a new build to its first answer. The benchmark asks once the new version has
 * reported, as asking in a loop would take a core from the deploy. */
#include <stdio.h>

#include "tests/bench/fleet.h"

struct contender {
    const char *name, *fixture, *file;
    struct fleet *fleet;
    const char *port;
};

static struct contender contender(const char *name, const char *fixture_name, const char *file)
{
    const char *port = text("%u", free_port());
    struct fleet *fleet = open_fleet((struct fleet){.env = WORDS(text("BENCH_PORT=%s", port))});
    fleet->program = fleet_path(fleet, text("app/%s", file));
    put_fixture(fixture_name, fleet->program, 0, "");
    return (struct contender){name, fixture_name, file, fleet, port};
}

static struct contender server_under(const char *name, const char *command)
{
    struct contender server = contender(name, "bench-server", "server.bin");
    server.fleet->command = joined_words(WORDS("sh", "-c", text("cd app && %s", command)), NULL);
    return server;
}

static struct contender server_under_pm2(void)
{
    struct contender server = contender("pm2", "bench-server", "server.bin");
    server.fleet->settings = "watch: ['app'], interpreter: 'none'";
    server.fleet->command = pm2.configure(server.fleet);
    return server;
}

static struct contender module_under_molt(void)
{
    struct contender module = contender("molt", "bench-module.so", "module.so");
    module.fleet->command = molt_supervisor.configure(module.fleet);
    module.port = NULL;
    return module;
}

static double time_deploy(const struct contender *contender, int version)
{
    const char *draft = fleet_path(contender->fleet, contender->file);
    put_fixture(contender->fixture, draft, version, "");
    talk_to(contender->fleet);
    pause_for(250);

    double began = precise_ms();
    CHECK(rename(draft, contender->fleet->program) == 0);
    do
        await_report(contender->fleet);
    while (version !=
           (contender->port ? served_version(contender->port) : call_number("s0", "version")));
    return precise_ms() - began;
}

Row(1)
{
    struct contender module = module_under_molt();
    struct contender servers[] = {
        server_under("molt", "exec molt run --dev --source . -- ./server.bin"),
        server_under("nodemon", "exec nodemon --no-update-notifier -q -I -e bin --signal SIGTERM "
                                "-x 'exec ./server.bin'"),
        server_under("entr", "echo server.bin | entr -nr ./server.bin"),
        server_under_pm2(),
    };
    launch_fleet(module.fleet);
    await_fleet(module.fleet);
    for (size_t i = 0; i < COUNT(servers); i++) {
        launch_fleet(servers[i].fleet);
        await_fleet(servers[i].fleet);
    }
    pause_for(2 * SECOND);

    struct measure swap = {.work = "A module is renamed in, until it answers", .unit = "ms"};
    struct measure dev = {.work = "The same with `--dev` and a C server", .unit = "ms"};
    for (int version = 1; version <= (int)sized(15, 3); version++) {
        record(&swap, "molt", time_deploy(&module, version));
        for (size_t i = 0; i < COUNT(servers); i++) {
            double taken = time_deploy(&servers[i], version);
            record(&dev, servers[i].name, taken);
            if (i > 0)
                record(&swap, servers[i].name, taken);
        }
    }
    aim_to_beat(&swap, "nodemon", 4);
    print_measure(&swap);
    print_measure(&dev);
}

/* Each supervisor's best fair set-up: no shell before the service, and no logger unless asked. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/bench/fleet.h"

static const char *settings_of(const struct fleet *fleet)
{
    return fleet->settings ? fleet->settings : "";
}

static const char *const *configure_molt(struct fleet *fleet)
{
    AUTO_BUFFER struct buffer config = {0};
    const char *runs = has_suffix(fleet->program, ".so") ? text("module = \"%s\"", fleet->program)
                                                         : text("command = \"%s\"", fleet->program);
    for (size_t i = 0; i < fleet->size; i++)
        buffer_format(&config, "%s{ name = \"s%zu\"; %s; %s }", i ? ",\n" : "apps = (\n", i, runs,
                      settings_of(fleet));
    write_text(fleet_path(fleet, "molt.conf"), text("%s\n);\n", config.bytes));
    return joined_words(WORDS("molt", "run", "molt.conf"), NULL);
}

static void write_scan_directory(const struct fleet *fleet, bool notifying)
{
    for (size_t i = 0; i < fleet->size; i++) {
        const char *service = fleet_path(fleet, text("scan/s%zu", i));
        make_directory(service);
        CHECK(symlink(fleet->program, text("%s/run", service)) == 0);
        if (notifying)
            write_text(text("%s/notification-fd", service), "3\n");
    }
    /* runsvdir sleeps a second before it reads a directory that was changed in this one. */
    struct timespec past = {.tv_sec = time(NULL) - 60};
    CHECK(utimensat(AT_FDCWD, fleet_path(fleet, "scan"), (struct timespec[]){past, past}, 0) == 0);
}

static const char *const *configure_s6(struct fleet *fleet)
{
    write_scan_directory(fleet, true);
    fleet->env = joined_words(fleet->env, WORDS("BENCH_TELL_S6=1"));
    return joined_words(WORDS("s6-svscan", "-c", text("%zu", fleet->size + 1), "scan"), NULL);
}

static const char *const *configure_runit(struct fleet *fleet)
{
    write_scan_directory(fleet, false);
    return joined_words(WORDS("runsvdir", "scan"), NULL);
}

static const char *const *configure_supervisord(struct fleet *fleet)
{
    AUTO_BUFFER struct buffer config = {0};
    buffer_add_string(&config, "[supervisord]\nnodaemon=true\nsilent=true\n"
                               "[unix_http_server]\nfile=%(here)s/supervisor.sock\n"
                               "[supervisorctl]\nserverurl=unix://%(here)s/supervisor.sock\n"
                               "[rpcinterface:supervisor]\nsupervisor.rpcinterface_factory="
                               "supervisor.rpcinterface:make_main_rpcinterface\n");
    for (size_t i = 0; i < fleet->size; i++)
        buffer_format(&config,
                      "[program:s%zu]\ncommand=%s\nautorestart=true\nstartsecs=0\n"
                      "redirect_stderr=true\n%s\n",
                      i, fleet->program, fleet->settings ? fleet->settings : "stdout_logfile=NONE");
    write_text(fleet_path(fleet, "supervisord.conf"), config.bytes);
    return joined_words(WORDS("supervisord", "-c", "supervisord.conf"), NULL);
}

static const char *const *configure_pm2(struct fleet *fleet)
{
    AUTO_BUFFER struct buffer config = {0};
    for (size_t i = 0; i < fleet->size; i++)
        buffer_format(&config, "%s{name: 's%zu', script: '%s', vizion: false, %s}",
                      i ? ",\n" : "module.exports = {apps: [\n", i, fleet->program,
                      settings_of(fleet));
    write_text(fleet_path(fleet, "pm2.config.js"), text("%s]};\n", config.bytes));
    return joined_words(WORDS("pm2", "--silent", "start", "pm2.config.js"), NULL);
}

static const char *const *configure_server_starter(struct fleet *fleet)
{
    return joined_words(WORDS("start_server", "--", fleet->program), NULL);
}

static const char *const *configure_least(struct fleet *fleet)
{
    return joined_words(WORDS(fixture("bench-floor"), text("%zu", fleet->size), fleet->program),
                        NULL);
}

const struct supervisor molt_supervisor = {"molt", configure_molt, .stop_signal = SIGTERM};
const struct supervisor s6 = {"s6", configure_s6, .stop_signal = SIGTERM};
const struct supervisor runit = {"runit", configure_runit, .stop_signal = SIGHUP};
const struct supervisor supervisord = {"supervisord", configure_supervisord,
                                       .stop_signal = SIGTERM};
const struct supervisor pm2 = {"pm2", configure_pm2, .pid_file = "pm2/pm2.pid"};
const struct supervisor server_starter = {"Server::Starter", configure_server_starter,
                                          .one_each = true};
const struct supervisor least = {"floor", configure_least, .stop_signal = SIGTERM};

/* From the writer's first line until its last is in the file. All rotate at 10 MB and keep ten. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/fleet.h"

#define LAST_LINE "the end\n"

struct logger {
    const char *name;
    const struct supervisor *supervisor;
    const char *setup; /* the supervisor's settings, or without one, the rest of a shell line */
    const char *file;
};

static bool has_ended(const char *path)
{
    char tail[sizeof LAST_LINE] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    off_t size = lseek(fd, 0, SEEK_END), length = sizeof tail - 1;
    return pread(fd, tail, (size_t)length, size - length) == length && same_string(tail, LAST_LINE);
}

static double time_logging(const struct logger *logger, size_t lines)
{
    struct fleet *fleet = open_fleet((struct fleet){.program = fixture("bench-writer"),
                                                    .settings = logger->setup,
                                                    .env = WORDS(text("BENCH_LINES=%zu", lines))});
    write_text(fleet_path(fleet, "log/config"), "s10485760\nn10\n");
    fleet->command = logger->supervisor
                         ? logger->supervisor->configure(fleet)
                         : WORDS("sh", "-c", text("%s %s", fleet->program, logger->setup));
    const char *file = fleet_path(fleet, logger->file);
    launch_fleet(fleet);
    await_fleet(fleet);
    while (!has_ended(file)) {
        CHECK_SAYING(precise_ms() < fleet->running + MINUTE, "%s never ended", file);
        pause_for(2);
    }
    double taken = precise_ms() - fleet->running;

    if (logger->supervisor == &molt_supervisor) {
        talk_to(fleet);
        CHECK(status_number("s0", "dropped_log_lines") == 0);
        const char *broken = shell("cat %s* | LC_ALL=C grep -cv '^[^<>]*<x*>$'", file);
        CHECK_SAYING(first_number(broken) == 1, "molt split lines");
    }
    kill_descendants();
    remove_tree(fleet->home);
    return taken;
}

static void record_loggers(struct measure *measure, const struct logger *loggers, size_t count,
                           size_t rounds)
{
    size_t lines = sized(5000000, 300000);
    for (size_t i = 0; i < rounds * count; i++) {
        const struct logger *logger = &loggers[i % count];
        /* The floor rotates nothing, so it needs five times the page cache of the others. A virtual
         * machine may have given that memory back to its host; a first, untimed run fetches it. */
        if (same_string(logger->name, "floor"))
            time_logging(logger, lines);
        record(measure, logger->name, time_logging(logger, lines));
    }
}

Row(11)
{
    static const struct logger stamping[] = {
        {"molt", &molt_supervisor, "", "state/logs/apps/s0.log"},
        {"s6-log", NULL, "| s6-log -b n10 s10485760 t ./log", "log/current"},
    };
    static const struct logger svlogd = {"svlogd", NULL, "| svlogd -t -b 65536 log", "log/current"};
    static const struct logger plain[] = {
        {"molt", &molt_supervisor, "log = { timestamps = false; };", "state/logs/apps/s0.log"},
        {"supervisord, splitting lines,", &supervisord,
         "stdout_logfile=out\nstdout_logfile_maxbytes=10MB", "out"},
        {"floor", NULL, "> out", "out"},
    };
    struct measure stamped_lines = {
        .work = text("Log %zu MB of 100-byte lines, with timestamps", sized(500, 30)),
        .unit = "ms"};
    struct measure plain_lines = {.work = "The same without timestamps", .unit = "ms"};
    record_loggers(&stamped_lines, stamping, COUNT(stamping), sized(3, 1));
    record_loggers(&stamped_lines, &svlogd, 1, 1);
    record_loggers(&plain_lines, plain, COUNT(plain), sized(9, 1));
    aim_to_beat(&stamped_lines, "s6-log", 10);
    aim_within(&plain_lines, "floor", 1.25);
    print_measure(&stamped_lines);
    print_measure(&plain_lines);
}

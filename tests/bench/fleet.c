#include "tests/bench/fleet.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

const char *fleet_path(const struct fleet *fleet, const char *name)
{
    return text("%s/%s", fleet->home, name);
}

void talk_to(const struct fleet *fleet)
{
    setenv("MOLT_STATE_DIR", fleet_path(fleet, "state"), 1);
}

struct fleet *open_fleet(struct fleet plan)
{
    static unsigned opened;
    struct fleet *fleet = until_test_ends(NEW(struct fleet));
    *fleet = plan;
    fleet->size = plan.size ? plan.size : 1;
    fleet->program = plan.program ? plan.program : fixture("bench-service");
    fleet->services = until_test_ends(allocate(fleet->size, sizeof *fleet->services));
    fleet->home = sandbox_path(text("%u", ++opened));
    make_directory(fleet->home);
    fleet->reports = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    CHECK(bind_path(fleet->reports, fleet_path(fleet, "reports")));
    /* The last two keep pm2 from asking the network for updates. */
    fleet->env = joined_words(WORDS(text(REPORTS_VARIABLE "=%s", fleet_path(fleet, "reports")),
                                    text("MOLT_STATE_DIR=%s", fleet_path(fleet, "state")),
                                    text("PM2_HOME=%s", fleet_path(fleet, "pm2")),
                                    "PM2_DISABLE_VERSION_CHECK=true", "PM2_DISCRETE_MODE=true"),
                              plan.env);
    return fleet;
}

struct fleet *prepare_fleet(struct fleet plan)
{
    struct fleet *fleet = open_fleet(plan);
    fleet->command = plan.supervisor->configure(fleet);
    return fleet;
}

struct job *start_in_fleet(const struct fleet *fleet, struct launch launch,
                           const char *const *command)
{
    launch.env = fleet->env;
    launch.directory = fleet->home;
    return start_job(launch, command);
}

const char *run_in_fleet(const struct fleet *fleet, const char *const *command)
{
    return must_succeed(__FILE__, __LINE__, start_in_fleet(fleet, (struct launch){0}, command));
}

void launch_fleet(struct fleet *fleet)
{
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    AUTO_CLOSE int errors =
        open(fleet_path(fleet, "errors"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    size_t launches = fleet->supervisor && fleet->supervisor->one_each ? fleet->size : 1;
    struct launch launch = {.out = nowhere, .err = errors};
    fleet->launched = precise_ms();
    for (size_t i = 0; i < launches; i++)
        fleet->root = start_in_fleet(fleet, launch, fleet->command)->pid;
}

struct report await_report(const struct fleet *fleet)
{
    struct report report;
    struct pollfd reports = {.fd = fleet->reports, .events = POLLIN};
    CHECK_SAYING(poll(&reports, 1, PATIENCE) == 1 &&
                     read(fleet->reports, &report, sizeof report) == sizeof report,
                 "no service reported in %s\n%s", fleet->home,
                 read_text(fleet_path(fleet, "errors")));
    return report;
}

void await_fleet(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->size; i++) {
        struct report report = await_report(fleet);
        fleet->services[i] = report.pid;
        if (report.time > fleet->running)
            fleet->running = report.time;
    }
    if (fleet->supervisor && fleet->supervisor->pid_file)
        fleet->root = first_number(read_text(fleet_path(fleet, fleet->supervisor->pid_file)));
}

struct fleet *start_fleet(struct fleet plan)
{
    struct fleet *fleet = prepare_fleet(plan);
    launch_fleet(fleet);
    await_fleet(fleet);
    return fleet;
}

static bool is_service(const struct fleet *fleet, pid_t pid)
{
    for (size_t i = 0; i < fleet->size; i++)
        if (fleet->services[i] == pid)
            return true;
    return false;
}

double sum_over(const struct fleet *fleet, bool services, double (*gauge)(pid_t pid))
{
    CHECK(is_alive(fleet->root));
    double sum = gauge(fleet->root);
    for (const pid_t *pid = list_descendants(fleet->root); *pid; pid++)
        if (services || !is_service(fleet, *pid))
            sum += gauge(*pid);
    return sum;
}

double memory_of(pid_t pid)
{
    const char *line = strstr(read_text(text("/proc/%d/smaps_rollup", pid)), "\nPss:");
    return line ? first_number(line) / 1024.0 : 0;
}

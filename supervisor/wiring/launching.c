/* Making a domain's process, with all that it is given. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "supervisor/logs/capture.h"
#include "supervisor/loop/kept.h"
#include "supervisor/process/notify.h"
#include "supervisor/state/directory.h"
#include "supervisor/traffic/handover.h"
#include "supervisor/wiring/templates.h"

/* What domains that are launched together have in common. Each writes its own variables and
 * descriptors over those of the last. */
static struct plan {
    const struct generation *generation; /* NULL if there is no plan */
    struct site site;
    struct launch launch;
} plan;

void forget_plan(void)
{
    launch_free(&plan.launch);
    site_close(&plan.site);
    plan = (struct plan){0};
}

static bool make_plan(const struct domain *domain, char **error)
{
    struct generation *generation = domain->generation;
    const struct settings *settings = generation->release.settings;
    forget_plan();
    if (!site_open(&plan.site, io_of(generation->app), &generation->release, generation->place,
                   error))
        return false;
    plan.generation = generation;
    plan_launch(&plan.site, &plan.launch);
    set_variable(&plan.launch, "MOLT_GENERATION", "%u", generation->number);
    if (settings->module && !domain->prepares)
        plan_module(&plan.site, &plan.launch);
    else
        plan_command(&plan.site, domain->prepares ? &settings->prepare : &settings->command,
                     &plan.launch);
    replace_string(&generation_io(generation)->shipped_data, plan.site.shipped.data);
    return true;
}

static bool plan_notifications(struct domain_io *io, struct launch *launch, char **error)
{
    const struct settings *settings = settings_of(io);
    if (!settings->ready_notify && settings->watchdog == NEVER)
        return true;
    AUTO_FREE char *directory = state_path("notify");
    AUTO_FREE char *address = NULL;
    AUTO_FAILURE struct failure failure = {0};
    if ((io->notify_fd = notify_open(directory, io->domain->id, io->uid, &address, &failure)) < 0)
        return FAIL(error, "%s", failure.text);
    kept_add(io->notify_fd);
    watch_notify_socket(io);
    set_variable(launch, "NOTIFY_SOCKET", "%s", address);
    /* With no WATCHDOG_PID, the program behind a wrapper takes it as meant for itself. */
    if (settings->watchdog != NEVER)
        set_variable(launch, "WATCHDOG_USEC", "%jd", (intmax_t)settings->watchdog * 1000);
    return true;
}

static void plan_sockets(const struct domain_io *io, struct launch *launch)
{
    const struct settings *settings = settings_of(io);
    if (!settings->listen.count)
        return;
    if (settings->sockets == SOCKETS_BIND) {
        launch->filter = handover_filter();
        return;
    }
    ports_sockets(app_of(io)->ports, io->domain->generation->slot, settings,
                  launch->fds + launch->fd_count);
    launch->fd_count += settings->listen.count;
    AUTO_STRINGS struct strings names = {0};
    while (names.count < settings->listen.count)
        strings_add(&names, settings->name);
    AUTO_FREE char *joined = strings_join(&names, ":");
    set_variable(launch, "LISTEN_FDS", "%zu", names.count);
    set_variable(launch, "LISTEN_FDNAMES", "%s", joined);
    launch->pid_variable = "LISTEN_PID";
}

/* `output` gets the writing end of the pipe, for the caller to close. */
static bool plan_output(struct domain_io *io, struct launch *launch, int *output, char **error)
{
    launch->fd_count = 3;
    if (terminal_is_lent()) {
        for (int fd = 0; fd < 3; fd++)
            launch->fds[fd] = fd;
        return true;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return FAIL(error, "cannot make a pipe for its output: %s", strerror(errno));
    io->capture = capture_open(app_of(io)->log, ends[0], io->domain->id);
    launch->fds[0] = supervisor.null_fd;
    launch->fds[1] = launch->fds[2] = *output = ends[1];
    return true;
}

/* `requests` gets the domain's end of that socket, for the caller to close. */
static bool plan_orders(struct domain_io *io, struct launch *launch, int *requests, char **error)
{
    if (!orders_open(io, launch->fds + launch->fd_count, error))
        return false;
    if (!settings_of(io)->module) {
        set_variable(launch, "MOLT_ORDERS_FD", "%zu", launch->fd_count);
        set_variable(launch, "MOLT_REQUESTS_FD", "%zu", launch->fd_count + 1);
    }
    *requests = launch->fds[launch->fd_count + 1];
    launch->fd_count += 2;
    return true;
}

/* `output` and `requests` are for the caller to close. */
static bool plan_particulars(struct domain_io *io, struct launch *launch, int *output,
                             int *requests, char **error)
{
    const struct domain *domain = io->domain;
    set_variable(launch, "MOLT_DOMAIN", "%ju", (uintmax_t)domain->id);
    set_variable(launch, "MOLT_INSTANCE", "%u", domain->instance);
    if (!plan_output(io, launch, output, error))
        return false;
    if (domain->prepares)
        return true;
    if (!settings_of(io)->module)
        plan_sockets(io, launch);
    return plan_notifications(io, launch, error) &&
           (!settings_of(io)->methods || plan_orders(io, launch, requests, error));
}

bool launch_domain(struct domain_io *io, const struct tree_callbacks *callbacks, char **error)
{
    const struct domain *domain = io->domain;
    const struct generation *generation = domain->generation;
    if (plan.generation != generation && !make_plan(domain, error))
        return false;
    struct launch *launch = &plan.launch;
    io->uid = plan.site.identity.uid;
    AUTO_CLOSE int output = -1;
    AUTO_CLOSE int requests = -1;
    if (!plan_particulars(io, launch, &output, &requests, error))
        return false;
    if (share_template(io, launch, callbacks))
        return true;
    AUTO_FAILURE struct failure failure = {0};
    if (!(io->tree = tree_launch(launch, domain->id, callbacks, io, &failure)))
        return FAIL(error, "%s", failure.text);
    if (launch->filter)
        io->handover = handover_open(launch->listener, app_of(io)->ports, generation->slot,
                                     generation->release.settings, condemn_for_handover, io);
    return true;
}

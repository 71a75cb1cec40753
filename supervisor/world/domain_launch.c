#include <fcntl.h>
#include <unistd.h>

#include "supervisor/calls/orders.h"
#include "supervisor/health/checks.h"
#include "supervisor/launch/templates.h"
#include "supervisor/logs/capture.h"
#include "supervisor/traffic/handover.h"
#include "supervisor/world/exports.h"
#include "supervisor/world/internal.h"

static void plan_sockets(const struct domain *domain, struct launch *launch)
{
    const struct settings *settings = settings_of(domain);
    if (!settings->listen.count)
        return;
    if (settings->sockets == SOCKETS_BIND) {
        launch->filter = handover_filter();
        return;
    }
    ports_sockets(app_of(domain)->world->ports, domain->generation->slot, settings,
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
static bool plan_output(struct domain *domain, struct launch *launch, int *output,
                        struct failure *failure)
{
    launch->fd_count = 3;
    if (terminal_is_lent()) {
        for (int fd = 0; fd < 3; fd++)
            launch->fds[fd] = fd;
        return true;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return FAIL_ERRNO(failure, "cannot make a pipe for its output");
    domain->world->capture = capture_open(app_of(domain)->world->log, ends[0], domain->id);
    launch->fds[0] = null_fd;
    launch->fds[1] = launch->fds[2] = *output = ends[1];
    return true;
}

/* `requests` gets the domain's end of that socket, for the caller to close. */
static bool plan_orders(struct domain *domain, struct launch *launch, int *requests,
                        struct failure *failure)
{
    if (!orders_open(domain, launch->fds + launch->fd_count, failure))
        return false;
    if (!settings_of(domain)->module) {
        set_variable(launch, "MOLT_ORDERS_FD", "%zu", launch->fd_count);
        set_variable(launch, "MOLT_REQUESTS_FD", "%zu", launch->fd_count + 1);
    }
    *requests = launch->fds[launch->fd_count + 1];
    launch->fd_count += 2;
    return true;
}

/* `output` and `requests` are for the caller to close. */
static bool plan_descriptors(struct domain *domain, struct launch *launch, int *output,
                             int *requests, struct failure *failure)
{
    if (!plan_output(domain, launch, output, failure))
        return false;
    if (domain->prepares)
        return true;
    if (!settings_of(domain)->module)
        plan_sockets(domain, launch);
    return notifications_open(domain, launch, failure) &&
           (!settings_of(domain)->methods || plan_orders(domain, launch, requests, failure));
}

static void plan_program(const struct domain *domain, const struct site *site,
                         struct launch *launch)
{
    const struct settings *settings = settings_of(domain);
    plan_launch(site, launch);
    if (settings->module && !domain->prepares)
        plan_module(site, launch);
    else
        plan_command(site, domain->prepares ? &settings->prepare : &settings->command, launch);
    set_variable(launch, "MOLT_GENERATION", "%u", domain->generation->number);
    set_variable(launch, "MOLT_DOMAIN", "%ju", (uintmax_t)domain->id);
    set_variable(launch, "MOLT_INSTANCE", "%u", domain->instance);
}

static void on_forked(struct domain *domain)
{
    send_next_order(domain, NULL);
}

bool launch_domain(struct domain *domain, const struct tree_callbacks *callbacks,
                   struct failure *failure)
{
    struct generation *generation = domain->generation;
    struct domain_world *world = domain->world;
    AUTO_SITE struct site site;
    if (!site_open(&site, generation->app, generation->world->lookup, generation->run_directory,
                   failure))
        return false;
    replace_string(&generation->world->shipped_data, site.shipped.data);
    world->uid = site.lookup->user.uid;
    AUTO_LAUNCH struct launch launch;
    plan_program(domain, &site, &launch);
    AUTO_CLOSE int output = -1;
    AUTO_CLOSE int requests = -1;
    if (!plan_descriptors(domain, &launch, &output, &requests, failure))
        return false;
    if (share_template(domain, &launch, callbacks, on_forked))
        return true;
    world->tree = tree_launch(&launch, domain->id, callbacks, domain, failure);
    if (world->tree && launch.filter)
        world->handover =
            handover_open(launch.listener, generation->app->world->ports, generation->slot,
                          generation->release.settings, on_handover_failed, domain);
    return world->tree != NULL;
}

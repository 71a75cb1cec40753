/* A domain's processes, from their launch until they are gone. */
#include <fcntl.h>
#include <termios.h>

#include "supervisor/calls/orders.h"
#include "supervisor/core/record.h"
#include "supervisor/health/checks.h"
#include "supervisor/launch/command.h"
#include "supervisor/launch/templates.h"
#include "supervisor/logs/capture.h"
#include "supervisor/state/directory.h"
#include "supervisor/traffic/handover.h"
#include "supervisor/world/exports.h"
#include "supervisor/world/internal.h"

bool saving_transit;
static bool lends_terminal;
static struct termios terminal_modes;

void lend_terminal(bool lend)
{
    if (lend != lends_terminal)
        lends_terminal = lend && tcgetattr(STDIN_FILENO, &terminal_modes) == 0;
}

/* How the C library, Node and SQLite say so. Root's writes are not refused. */
static bool may_have_written(const struct domain *domain, const char *output)
{
    static const char *const signs[] = {"permission denied", "unable to open database file",
                                        "readonly database"};
    if (!output || domain->world->uid == 0 || !*domain->generation->release.snapshot)
        return false;
    for (size_t i = 0; i < COUNT(signs); i++)
        if (strcasestr(output, signs[i]))
            return true;
    return false;
}

void world_explain(const struct domain *domain, bool timed_out, struct failure *failure)
{
    static const char hint[] = "; if it writes in its own folder, which is a read-only copy, "
                               "name those paths in `persist` or `scratch`";
    if (timed_out && domain->state == DOMAIN_STARTING)
        checks_explain(domain, failure);
    AUTO_FREE char *output = domain->world->capture ? capture_tail(domain->world->capture) : NULL;
    if (output && *output)
        failure_set(failure, failure->cause, "%s%s\n%s", failure->text,
                    may_have_written(domain, output) ? hint : "", output);
}

static void on_exited(void *context, int status, bool left_children)
{
    struct domain *domain = context;
    domain->world->ended = true;
    checks_end(domain);
    orders_close(domain);
    int code = status < 0 ? 1 : WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    AUTO_FREE char *how = describe_exit(status);
    domain_exited(domain, code, how, left_children);
}

static void free_world(struct domain *domain)
{
    checks_end(domain);
    orders_close(domain);
    fork_cancel(domain);
    notifications_close(domain);
    forget_user(domain->generation);
    AUTO_FREE struct domain_world *world = take_pointer(&domain->world);
    capture_close(world->capture);
    handover_close(world->handover);
    free(world->step);
}

static void on_gone(void *context)
{
    struct domain *domain = context;
    if (!domain->world->capture && lends_terminal)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal_modes);
    free_world(domain);
    domain_gone(domain);
}

static const struct tree_callbacks tree_callbacks = {on_exited, on_gone};

static void on_handover_failed(void *domain, const struct failure *failure)
{
    domain_unhealthy(domain, failure);
}

/* Takes up whatever the domain's state says is in progress. */
static void take_up_state(struct domain *domain)
{
    enum domain_state state = domain->state;
    send_next_order(domain, "stopped");
    if (state == DOMAIN_RUNNING || (state == DOMAIN_STARTING && !is_runner(domain)))
        checks_begin(domain);
}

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
    if (lends_terminal) {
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

static bool launch_domain(struct domain *domain, struct failure *failure)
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
    if (share_template(domain, &launch, take_up_state)) {
        world->tree = tree_expect(domain->id, &tree_callbacks, domain);
        return true;
    }
    world->tree = tree_launch(&launch, domain->id, &tree_callbacks, domain, failure);
    if (world->tree && launch.filter)
        world->handover =
            handover_open(launch.listener, generation->app->world->ports, generation->slot,
                          generation->release.settings, on_handover_failed, domain);
    return world->tree != NULL;
}

bool world_launch(struct domain *domain, struct failure *failure)
{
    domain->world = NEW(struct domain_world);
    if (!launch_domain(domain, failure)) {
        free_world(domain);
        return false;
    }
    if (!domain->world->fork)
        take_up_state(domain);
    return true;
}

uint64_t world_new_id(void)
{
    return state_next_id();
}

void world_start(struct domain *domain)
{
    send_next_order(domain, NULL);
}

void world_stop(struct domain *domain, const char *why)
{
    checks_end(domain);
    send_next_order(domain, why);
    tree_stop(domain->world->tree, settings_of(domain)->stop_signal, is_runner(domain));
}

void world_kill(struct domain *domain)
{
    checks_end(domain);
    tree_kill(domain->world->tree);
}

/* A template ends with this supervisor, and with it the forks that are still to come. */
bool world_is_lasting(const struct domain *domain)
{
    return !tree_is_expected(domain->world->tree);
}

void world_save_domain(struct buffer *out, const struct domain *domain)
{
    const struct domain_world *world = domain->world;
    tree_save(out, "tree", world->tree);
    if (world->capture)
        capture_save(out, "capture", world->capture, saving_transit);
    if (world->handover)
        handover_save(out, "handover", world->handover);
    if (world->orders)
        orders_save(out, domain, saving_transit);
    if (world->template_pid)
        add_number_member(out, "template", world->template_pid);
    notifications_save(out, domain);
}

void world_resume_domain(struct domain *domain, const json_t *saved)
{
    struct domain_world *world = domain->world = NEW(struct domain_world);
    struct generation *generation = domain->generation;
    const struct app_world *app = app_of(domain)->world;
    const json_t *part;
    state_skip_id(domain->id);
    world->tree = tree_resume(json_object_get(saved, "tree"), domain->id, &tree_callbacks, domain);
    world->template_pid = (pid_t)integer_member(saved, "template");
    if ((part = json_object_get(saved, "capture")))
        world->capture = capture_resume(app->log, part, domain->id);
    if ((part = json_object_get(saved, "handover")))
        world->handover = handover_resume(part, app->ports, generation->slot,
                                          generation->release.settings, on_handover_failed, domain);
    if ((part = json_object_get(saved, "orders")))
        orders_resume(domain, part);
    notifications_resume(domain, json_object_get(saved, "notify"));
    take_up_state(domain);
}

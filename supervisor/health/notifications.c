/* A domain's NOTIFY_SOCKET, for `ready = "notify"` and `watchdog`. */

#include "supervisor/health/checks.h"
#include "supervisor/loop/kept.h"
#include "supervisor/process/notify.h"
#include "supervisor/state/directory.h"

#define SOCKET_NAME "notify/%ju"

ON_EVENT(on_notification, context)
{
    struct domain *domain = context;
    struct domain_world *world = domain->world;
    struct notify_report heard = notify_read(world->notify_fd, world->uid);
    bool newly_ready = heard.ready && !world->notified;
    world->notified |= heard.ready;
    if (newly_ready)
        mark_changed(app_of(domain));
    checks_heard(domain, newly_ready, heard.alive);
    if (heard.gave_up) {
        AUTO_FAILURE struct failure failure = {copy_string("it set off its watchdog"), 0};
        domain_unhealthy(domain, &failure);
    }
}

static void listen_on(struct domain *domain, int fd)
{
    domain->world->notify_fd = fd;
    domain->world->notify_watch = loop_watch(fd, EV_READ, on_notification, domain);
}

bool notifications_open(struct domain *domain, struct launch *launch, struct failure *failure)
{
    const struct settings *settings = settings_of(domain);
    if (!settings->ready_notify && settings->watchdog == NEVER)
        return true;
    AUTO_FREE char *path = state_path(SOCKET_NAME, (uintmax_t)domain->id);
    AUTO_FREE char *address = NULL;
    int fd = notify_open(path, domain->world->uid, &address, failure);
    if (fd < 0)
        return false;
    kept_add(fd);
    listen_on(domain, fd);
    set_variable(launch, "NOTIFY_SOCKET", "%s", address);
    /* With no WATCHDOG_PID, the program behind a wrapper takes it as meant for itself. */
    if (settings->watchdog != NEVER)
        set_variable(launch, "WATCHDOG_USEC", "%jd", (intmax_t)settings->watchdog * 1000);
    return true;
}

void notifications_close(struct domain *domain)
{
    if (!domain->world->notify_watch)
        return;
    AUTO_FREE char *path = state_path(SOCKET_NAME, (uintmax_t)domain->id);
    unlink(path);
    loop_forget(&domain->world->notify_watch);
    kept_close(&domain->world->notify_fd);
}

void notifications_save(struct buffer *out, const struct domain *domain)
{
    const struct domain_world *world = domain->world;
    if (!world->notify_watch)
        return;
    open_object(out, "notify");
    add_number_member(out, "fd", world->notify_fd);
    add_number_member(out, "uid", world->uid);
    add_flag_member(out, "ready", world->notified);
    close_object(out);
}

void notifications_resume(struct domain *domain, const json_t *saved)
{
    if (!saved || !kept_claim((int)integer_member(saved, "fd")))
        return;
    domain->world->uid = (uid_t)integer_member(saved, "uid");
    domain->world->notified = flag_member(saved, "ready");
    listen_on(domain, (int)integer_member(saved, "fd"));
}

/* The end: apps stop in reverse order, within `shutdown_timeout`, and then molt does. */
#include "supervisor/control/server.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/launch/command.h"
#include "supervisor/launch/hooks.h"
#include "supervisor/loop/work.h"
#include "supervisor/process/tree.h"
#include "supervisor/snapshots/store.h"

/* What SIGKILL has not ended by then is stuck in the kernel. */
#define LAST_WAIT (2 * SECOND)

static struct event *deadline;
static bool forced, abandoned;
static struct buffer askers; /* requests */

void force_shutdown(const char *why)
{
    begin_shutdown(0, why);
    if (forced)
        return;
    forced = true;
    own_log(SEVERITY_WARNING, NULL, "%s: killing what is left", why);
    EACH_APP (app)
        app_stop(app, NULL);
    stop_hooks();
    trees_kill_all();
    loop_set(deadline, LAST_WAIT);
}

ON_EVENT(on_deadline, unused)
{
    abandoned = forced;
    force_shutdown("shutdown_timeout has passed");
}

void begin_shutdown(int exit_status, const char *why)
{
    if (supervisor.shutting_down)
        return;
    supervisor.shutting_down = supervisor_changed = true;
    supervisor.exit_status = exit_status;
    own_log(SEVERITY_INFO, NULL, "shutting down: %s", why);
    link_tell(KEEPER_NOTIFY, 0, NOTICE_STOPPING, -1);
    deadline = loop_timer(on_deadline, NULL);
    loop_set(deadline, supervisor.config->shutdown_timeout);
    EACH_APP (app)
        app_leave(app);
}

void answer_after_shutdown(struct request *request)
{
    buffer_add(&askers, &request, sizeof(struct request *));
}

static bool all_down(void)
{
    if (trees_exist() || commands_exist())
        return false;
    EACH_APP (app)
        if (!app_is_down(app))
            return false;
    return true;
}

bool shutdown_is_over(void)
{
    if (!supervisor.shutting_down || !(abandoned || all_down()))
        return false;
    EACH_APP (app)
        if (app->world->store)
            store_close(take_pointer(&app->world->store));
    return abandoned || !(work_pending() || apply_in_progress());
}

void finish_shutdown(void)
{
    trees_kill_strays(false);
    server_close();
    struct request **requests = (struct request **)(void *)askers.bytes;
    for (size_t i = 0; i < askers.length / sizeof(struct request *); i++)
        request_answer(requests[i], slice_of(NULL));
    link_tell(KEEPER_FINISH, 0, supervisor.exit_status, -1);
    link_flush();
    peers_flush();
    loop_quit();
}

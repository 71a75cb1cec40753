/* An app's ports. */

#include "supervisor/traffic/ports.h"
#include "supervisor/world/exports.h"
#include "supervisor/world/internal.h"

_Static_assert((int)NO_SLOT == (int)NO_SOCKETS, "slots pass between the core and the ports as is");
_Static_assert((int)SLOTS > (int)MOST_WITH_SOCKETS, "a slot for each, and one to park clients in");

static const struct ports_callbacks callbacks = {app_client_came, app_socket_shut_down,
                                                 mark_changed};

static struct ports *ports_of(struct app *app)
{
    if (!app->world->ports)
        app->world->ports = ports_new(&callbacks, app);
    return app->world->ports;
}

void resume_ports(struct app *app, const json_t *saved)
{
    if (saved)
        app->world->ports = ports_resume(saved, &callbacks, app);
}

static bool find_owner(const struct lookup *lookup, struct socket_owner *owner,
                       struct failure *failure)
{
    *owner = (struct socket_owner){lookup->user.uid, lookup->socket_group};
    return lookup_has_user(lookup, failure) &&
           (!lookup->group_error || FAIL_BECAUSE(failure, 0, "%s", lookup->group_error));
}

int world_lend(struct generation *generation, bool take_front, struct failure *failure)
{
    struct app *app = generation->app;
    struct socket_owner owner;
    if (!find_owner(generation->world->lookup, &owner, failure))
        return NO_SLOT;
    return ports_lend(ports_of(app), generation->release.settings, owner, take_front, failure);
}

int world_lend_backlog(struct app *app, const struct settings *settings)
{
    return ports_lend_backlog(ports_of(app), settings);
}

void world_drop_backlog(struct app *app)
{
    ports_drop_backlog(ports_of(app));
}

void world_pause(struct app *app, const struct settings *settings)
{
    ports_pause(ports_of(app), settings);
}

int world_unpause(struct app *app, const struct generation *live)
{
    return ports_unpause(ports_of(app), live ? live->slot : NO_SLOT,
                         live ? live->release.settings : NULL);
}

bool world_clients_queued(struct app *app, int slot)
{
    return ports_queued(ports_of(app), slot);
}

bool world_clients_connected(struct app *app, int slot)
{
    return ports_connected(ports_of(app), slot);
}

/* Only a Unix path has an owner. */
static enum listening open_ports(struct app *app)
{
    struct socket_owner owner = {geteuid(), (gid_t)-1};
    AUTO_FAILURE struct failure failure = {0};
    if (listens_on_a_path(app->settings) && lookup_takes_time(app->settings)) {
        const struct lookup *lookup = app_lookup(app, app->releases.last_live.snapshot);
        if (!lookup)
            return LISTENING_LATER;
        if (!find_owner(lookup, &owner, &failure))
            return CANNOT_LISTEN;
    }
    return ports_open(ports_of(app), app->settings, owner, &failure) ? LISTENING : CANNOT_LISTEN;
}

enum listening world_await_client(struct app *app)
{
    enum listening outcome = app->live ? LISTENING : open_ports(app);
    if (outcome == LISTENING)
        ports_listen_for_client(ports_of(app));
    return outcome;
}

void world_close_ports(struct app *app)
{
    ports_free(take_pointer(&app->world->ports));
}

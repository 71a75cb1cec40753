/* Joins the core to an app's ports. */
#include "supervisor/traffic/ports.h"
#include "supervisor/wiring/domains.h"

_Static_assert((int)NO_SLOT == (int)UNLENT, "slots pass between the core and the ports unchanged");

static void on_client(void *io)
{
    app_client_came(((struct app_io *)io)->app);
}

static void on_shut_down(void *context, int slot)
{
    struct app *app = ((struct app_io *)context)->app;
    if (app->live && app->live->slot == slot && app_state(app) == APP_RUNNING)
        app_recycle(app, "it shut its listening socket down", NULL);
}

static void on_changed(void *io)
{
    mark_changed(io);
}

static const struct ports_callbacks callbacks = {on_client, on_shut_down, on_changed};

static struct ports *ports_of(struct app *app)
{
    struct app_io *io = io_of(app);
    if (!io->ports)
        io->ports = ports_new(&callbacks, io);
    return io->ports;
}

void resume_ports(struct app_io *io, const json_t *saved)
{
    if (saved)
        io->ports = ports_resume(saved, &callbacks, io);
}

static bool find_owner(struct app *app, const struct settings *settings, const char *snapshot,
                       struct socket_owner *owner, char **error)
{
    struct identity user;
    bool found = find_user(io_of(app), settings, snapshot, &user, error);
    *owner = (struct socket_owner){user.uid, (gid_t)-1};
    identity_free(&user);
    return found && (!settings->socket_group || !listens_on_a_path(settings) ||
                     group_find(settings->socket_group, &owner->group, error));
}

bool world_lend(struct generation *generation, bool take_front, char **error)
{
    struct app *app = generation->app;
    const struct release *release = &generation->release;
    struct socket_owner owner;
    if (!find_owner(app, release->settings, release->snapshot, &owner, error))
        return false;
    AUTO_FAILURE struct failure failure = {0};
    generation->slot = ports_lend(ports_of(app), release->settings, owner, take_front, &failure);
    if (take_front && generation->slot != NO_SLOT)
        io_of(app)->front = generation->slot;
    return generation->slot != NO_SLOT || FAIL(error, "%s", failure.text);
}

void switch_clients(struct generation *live)
{
    struct app_io *io = io_of(live->app);
    if (io->ports)
        ports_switch(io->ports, io->front = live->slot);
}

int world_lend_stranded(struct app *app, const struct settings *settings)
{
    return ports_lend_stranded(ports_of(app), settings);
}

void world_drop_stranded(struct app *app)
{
    ports_drop_stranded(ports_of(app));
}

/* A Unix client cannot be told to try again, so it is sent to wait in sockets that nobody has yet.
 * Whoever starts next takes those over. */
static bool park_clients(struct app *app)
{
    const struct generation *leaver =
        app->live ? app->live : TAILQ_LAST(&app->retired, generations);
    int slot = leaver ? ports_park(ports_of(app), leaver->release.settings) : NO_SLOT;
    if (slot != NO_SLOT)
        io_of(app)->front = slot;
    return slot != NO_SLOT;
}

static void take_parked_clients(struct generation *live)
{
    struct app_io *io = io_of(live->app);
    int old = live->slot;
    AUTO_FREE char *error = NULL;
    if (old == UNLENT || old == io->front)
        return;
    if (world_lend(live, true, &error))
        ports_give_back(io->ports, old);
    else
        io->front = live->slot = old;
}

void world_pause(struct app *app, bool paused)
{
    if (paused) {
        if (!park_clients(app))
            ports_pause(ports_of(app));
        return;
    }
    if (app->live)
        take_parked_clients(app->live);
    ports_switch(ports_of(app), io_of(app)->front);
}

bool world_clients_queued(struct app *app, int slot)
{
    return ports_queued(ports_of(app), slot);
}

bool world_clients_connected(struct app *app, int slot)
{
    return ports_connected(ports_of(app), slot);
}

bool world_await_client(struct app *app, char **error)
{
    struct socket_owner owner;
    if (!app->live && !find_owner(app, app->settings, app->latest.snapshot, &owner, error))
        return false;
    AUTO_FAILURE struct failure failure = {0};
    if (!app->live && !ports_open(ports_of(app), app->settings, owner, &failure))
        return FAIL(error, "%s", failure.text);
    ports_listen_for_client(ports_of(app));
    return true;
}

void world_close_ports(struct app *app)
{
    struct app_io *io = io_of(app);
    if (io->ports)
        ports_free(take_pointer(&io->ports));
    io->front = NO_SLOT;
}

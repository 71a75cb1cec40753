/* Joins the core to an app's ports. */
#include "supervisor/traffic/ports.h"
#include "supervisor/wiring/domains.h"

_Static_assert((int)NO_SLOT == (int)UNLENT, "slots pass between the core and the ports unchanged");

static void on_client(void *io)
{
    app_client_came(((struct app_io *)io)->app);
}

static void on_deaf(void *context, int slot)
{
    struct app *app = ((struct app_io *)context)->app;
    if (app->live && app->live->slot == slot && app_state(app) == APP_RUNNING)
        app_recycle(app, "it shut its listening socket down", NULL);
}

static void on_changed(void *io)
{
    mark_changed(io);
}

static const struct ports_callbacks callbacks = {on_client, on_deaf, on_changed};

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
                       uid_t *owner, char **error)
{
    struct identity user;
    bool found = find_user(io_of(app), settings, snapshot, &user, error);
    *owner = user.uid;
    identity_free(&user);
    return found;
}

bool world_lend(struct generation *generation, bool take_front, char **error)
{
    struct app *app = generation->app;
    const struct release *release = &generation->release;
    uid_t owner;
    if (!find_owner(app, release->settings, release->snapshot, &owner, error))
        return false;
    generation->slot = ports_lend(ports_of(app), release->settings, owner, take_front, error);
    if (take_front && generation->slot != NO_SLOT)
        io_of(app)->front = generation->slot;
    return generation->slot != NO_SLOT;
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
    if (!leaver || !listens_on_a_path(leaver->release.settings))
        return false;
    struct app_io *io = io_of(app);
    struct generation stand_in = {.app = app, .release = leaver->release};
    AUTO_FREE char *error = NULL;
    if (!world_lend(&stand_in, false, &error))
        return false;
    ports_switch(io->ports, io->front = stand_in.slot);
    ports_give_back(io->ports, stand_in.slot);
    return true;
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
    uid_t owner;
    if (!app->live && (!find_owner(app, app->settings, app->latest.snapshot, &owner, error) ||
                       !ports_open(ports_of(app), app->settings, owner, error)))
        return false;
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

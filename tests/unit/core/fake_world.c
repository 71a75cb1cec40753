#include "tests/unit/core/fake_world.h"

#include <stdio.h>

#include <errno.h>

#include "tests/unit/core/facts.h"

struct fake_world world;
static unsigned seed_in_use, state;

unsigned draw(unsigned bound)
{
    return (unsigned)rand_r(&state) % bound;
}

void broken_promise(const char *promise)
{
    cr_assert_fail("seed %u, at %jd ms: %s", seed_in_use, (intmax_t)world.now, promise);
}

void world_open(unsigned seed)
{
    world = (struct fake_world){.now = 1000};
    state = seed_in_use = seed;
}

void world_close(void)
{
    world_shut_down(0, "the test is over");
    pass_time(HOUR);
    PROMISE(!world.processes, "no process outlives the shutdown");
    PROMISE(!world.open_calls, "every call is answered");
    PROMISE(!world.open_waiters, "every verb is answered");
    for (size_t i = 0; i < FAKE_APPS && world.apps[i].app; i++) {
        PROMISE(app_is_down(world.apps[i].app) && !world.apps[i].slots_lent, "all is given back");
        PROMISE(world.apps[i].wake_at == NEVER, "a stopped app sets no timer");
        app_free(world.apps[i].app);
    }
    free(world.last_failure);
}

struct settings *fake_settings(void)
{
    static unsigned made;
    struct settings *settings = NEW(struct settings);
    *settings = (struct settings){.references = 1,
                                  .text = format("%u", made++),
                                  .name = copy_string("app"),
                                  .module = copy_string("m.so"),
                                  .source = copy_string("m.so"),
                                  .shadow_copy = true,
                                  .watching = true,
                                  .settle = SECOND,
                                  .health.failures = 3,
                                  .keep = 5,
                                  .instances = 1,
                                  .swap = SWAP_REPLACE,
                                  .prepare_timeout = 10 * MINUTE,
                                  .start_timeout = MINUTE,
                                  .probation = 10 * SECOND,
                                  .drain = 5 * SECOND,
                                  .stop_timeout = 10 * SECOND,
                                  .backoff = {100, 30 * SECOND, 10 * SECOND},
                                  .recycle.every = NEVER,
                                  .idle = NEVER};
    return settings;
}

struct app_world *fake_app(size_t index, struct settings *settings)
{
    struct app_world *fake = &world.apps[index];
    *fake = (struct app_world){.app = app_new(settings), .wake_at = NEVER, .good = -1};
    fake->app->world = fake;
    fake->content = world.contents++;
    settings_drop(settings);
    return fake;
}

int content_of(const char *snapshot)
{
    return *snapshot ? (int)strtol(snapshot, NULL, 10) : -1;
}

int live_content(const struct app_world *fake)
{
    return fake->app->live ? content_of(fake->app->live->release.snapshot) : -1;
}

static void answer(struct waiter *waiter, struct app *app, const char *failure)
{
    (void)app;
    PROMISE(world.open_waiters--, "a verb is answered once");
    replace_string(&world.last_failure, failure);
    free(waiter);
}

struct waiter *new_waiter(void)
{
    world.open_waiters++;
    struct waiter *waiter = NEW(struct waiter);
    waiter->answer = answer;
    return waiter;
}

void boot_app(struct app_world *fake)
{
    app_apply(fake->app, fake->app->settings, new_waiter());
}

struct app *world_find_app(const char *name)
{
    for (size_t i = 0; i < FAKE_APPS && world.apps[i].app; i++)
        if (same_string(world.apps[i].app->settings->name, name))
            return world.apps[i].app;
    return NULL;
}

static void on_shutdown(const struct fact *fact)
{
    (void)fact;
    for (size_t i = 0; i < FAKE_APPS && world.apps[i].app; i++)
        app_leave(world.apps[i].app);
}

void world_shut_down(int status, const char *why)
{
    PROMISE(why, "molt ends for a reason");
    if (!world.shutting_down)
        world.exit_status = status;
    world.shutting_down = true;
    later(0, on_shutdown, &world, 0);
}

int64_t world_wall_clock(void)
{
    return world.now + world.clock_offset;
}

/* Its days have as many seconds as the first time says. */
int64_t world_next_time(const struct strings *times, int64_t now, int64_t last)
{
    int64_t day = strtol(times->items[0], NULL, 10), next = (now / day + 1) * day;
    return next == last ? next + day : next;
}

struct label world_time_of_day(int64_t time)
{
    return duration_label(time * SECOND);
}

millis world_now(void)
{
    return world.now;
}

millis world_jitter(millis most)
{
    return draw((unsigned)most + 1);
}

void world_wake_at(struct app *app, millis time)
{
    struct app_world *fake = app->world;
    fake->wake_at = fake->awaits_turn && time > world.now ? world.now + 1 : time;
    fake->awaits_turn = false;
    size_t draining = 0;
    EACH (generation, &app->retired)
        EACH (domain, &generation->domains)
            if (domain->state == DOMAIN_DRAINING && domain == TAILQ_FIRST(&generation->domains))
                draining++;
    PROMISE(draining <= MOST_DRAINING, "draining generations are bounded");
}

void world_report(struct app *app, const struct app_event *event)
{
    app->world->events[event->kind]++;
    if (event->kind == EVENT_PROVEN)
        app->world->good = event->snapshot ? content_of(event->snapshot) : -1;
}

/* ---- Sockets ---- */

static int lend(struct app *app)
{
    PROMISE(++app->world->slots_lent <= MOST_WITH_SOCKETS, "there is a slot for every generation");
    return 0;
}

int world_lend(struct generation *generation, bool take_front, struct failure *failure)
{
    if (take_front)
        PROMISE(!others_at_work(generation), "a candidate takes clients only if nobody serves");
    if (!world.faults || draw(20))
        return lend(generation->app);
    failure_set(failure, EMFILE, "no descriptor is left");
    return NO_SOCKETS;
}

int world_lend_backlog(struct app *app, const struct settings *settings)
{
    (void)settings;
    return world.faults && !draw(40) ? lend(app) : NO_SOCKETS;
}

void world_free_generation(struct generation *generation)
{
    generation->app->world->slots_lent -= generation->slot != NO_SOCKETS;
}

void world_promote(struct generation *generation)
{
    EACH (domain, &generation->domains)
        PROMISE(domain->state != DOMAIN_STARTING, "a generation goes live only when it is ready");
}

bool world_clients_queued(struct app *app, int slot)
{
    (void)app, (void)slot;
    return world.faults && !draw(4);
}

bool world_clients_connected(struct app *app, int slot)
{
    (void)app, (void)slot;
    return world.faults && draw(50);
}

enum listening world_await_client(struct app *app)
{
    if (!world_has_time(app))
        return LISTENING_LATER;
    return !world.faults || draw(10) ? LISTENING : CANNOT_LISTEN;
}

void world_pause(struct app *app, const struct settings *settings)
{
    (void)settings;
    PROMISE(app->ports.open && app->ports.paused, "only open ports are paused");
}

int world_unpause(struct app *app, const struct generation *live)
{
    PROMISE(app->ports.open && !app->ports.paused, "only open ports go on");
    return live ? live->slot : NO_SOCKETS;
}

void world_drop_backlog(struct app *app)
{
    PROMISE(app->ports.open, "only open ports have clients");
}

void world_close_ports(struct app *app)
{
    PROMISE(!app->world->slots_lent, "ports close only when no generation has them");
}

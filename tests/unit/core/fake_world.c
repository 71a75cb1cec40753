#include "tests/unit/core/fake_world.h"

#include <stdio.h>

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
    for (size_t i = 0; i < FAKE_APPS && world.apps[i].app; i++)
        app_leave(world.apps[i].app);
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

struct fake_app *fake_app(size_t index, struct settings *settings)
{
    struct fake_app *fake = &world.apps[index];
    *fake = (struct fake_app){.app = app_new(settings), .wake_at = NEVER, .good = -1};
    fake->app->world = fake;
    fake->content = world.contents++;
    settings_drop(settings);
    return fake;
}

int deploy(struct fake_app *fake, enum temper temper)
{
    world.tempers[fake->content = world.contents++] = temper;
    app_source_changed(fake->app);
    return fake->content;
}

int content_of(const char *snapshot)
{
    return *snapshot ? (int)strtol(snapshot, NULL, 10) : -1;
}

int live_content(const struct fake_app *fake)
{
    return fake->app->live ? content_of(fake->app->live->release.snapshot) : -1;
}

struct waiter *new_waiter(void)
{
    world.open_waiters++;
    return NEW(struct waiter);
}

void world_answer(struct app *app, struct waiter *waiter, const char *failure)
{
    (void)app;
    PROMISE(world.open_waiters--, "a verb is answered once");
    replace_string(&world.last_failure, failure);
    free(waiter);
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
    struct fake_app *fake = fake_of(app);
    fake->wake_at = fake->awaits_turn && time > world.now ? world.now + 1 : time;
    fake->awaits_turn = false;
    size_t draining = 0;
    EACH (generation, &app->retired)
        EACH (domain, &generation->domains)
            if (domain->state == DOMAIN_DRAINING && domain == TAILQ_FIRST(&generation->domains))
                draining++;
    PROMISE(draining <= MOST_DRAINING, "draining generations are bounded");
}

bool world_is_shortage(const char *why)
{
    return same_string(why, "the disk is full") || same_string(why, "the port is taken");
}

void world_report(struct app *app, const struct app_event *event)
{
    fake_of(app)->events[event->kind]++;
    if (event->kind == EVENT_PROVEN)
        fake_of(app)->good = event->snapshot ? content_of(event->snapshot) : -1;
}

/* ---- Snapshots ---- */

static void on_snapshot(const struct fact *fact)
{
    char name[SNAPSHOT_NAME_SIZE];
    snprintf(name, sizeof name, "%d", (int)fact->number);
    if (world.mischief && !draw(12)) {
        app_snapshot_failed(fact->subject, "the disk is full");
        return;
    }
    fake_of(fact->subject)->stored[fact->number] = true;
    app_snapshot_taken(fact->subject, name);
}

void world_take_snapshot(struct app *app)
{
    later(draw(30), on_snapshot, app, (unsigned)fake_of(app)->content);
}

static void on_checked(const struct fact *fact)
{
    struct app *app = fact->subject;
    struct fake_app *fake = fake_of(app);
    const struct generation *asker = NULL;
    EACH_GENERATION (generation, app)
        if (generation->check == fact->number && generation->stage != STAGE_RETIRED)
            asker = generation;
    if (!asker) {
        app_checked(app, fact->number, CHECK_PASSED, "stale");
        return;
    }
    int content = content_of(asker->release.snapshot);
    PROMISE(fake->stored[content], "a snapshot that may be run is not pruned");
    if (world.mischief && !draw(25)) {
        fake->good = fake->good == content ? -1 : fake->good;
        app_checked(app, fact->number, CHECK_DAMAGED, "it is damaged");
    } else {
        app_checked(app, fact->number, CHECK_PASSED, asker->release.snapshot);
    }
}

void world_check(struct generation *generation)
{
    later(draw(10), on_checked, generation->app, generation->check);
}

void world_prune(struct app *app)
{
    struct fake_app *fake = fake_of(app);
    AUTO_STRINGS struct strings needed = {0};
    app_list_needed(app, &needed);
    bool kept[MOST_CONTENTS] = {false};
    EACH_STRING (name, &needed)
        kept[content_of(name)] = true;
    for (int content = 0; content < world.contents; content++)
        fake->stored[content] &= kept[content];
    PROMISE(fake->good < 0 || fake->stored[fake->good], "the last good snapshot is never pruned");
    PROMISE(needed.count <= app->settings->keep + 12, "stored snapshots are bounded");
}

/* ---- Sockets ---- */

static int lend(struct app *app)
{
    PROMISE(++fake_of(app)->slots_lent < 7, "there is a slot for every generation");
    return 0;
}

bool world_lend(struct generation *generation, bool take_front, char **error)
{
    if (take_front)
        PROMISE(!others_at_work(generation), "a candidate takes clients only if nobody serves");
    if (world.mischief && !draw(20))
        return FAIL(error, "the port is taken");
    generation->slot = lend(generation->app);
    return true;
}

int world_lend_stranded(struct app *app, const struct settings *settings)
{
    (void)settings;
    return world.mischief && !draw(40) ? lend(app) : UNLENT;
}

void world_release(struct generation *generation)
{
    fake_of(generation->app)->slots_lent -= generation->slot != UNLENT;
}

void world_promote(struct generation *generation)
{
    EACH (domain, &generation->domains)
        PROMISE(domain->state != DOMAIN_STARTING, "a generation goes live only when it is ready");
}

bool world_clients_queued(struct app *app, int slot)
{
    (void)app, (void)slot;
    return world.mischief && !draw(4);
}

bool world_clients_connected(struct app *app, int slot)
{
    (void)app, (void)slot;
    return world.mischief && draw(50);
}

bool world_await_client(struct app *app, char **error)
{
    (void)app;
    return !world.mischief || draw(10) || FAIL(error, "the port is taken");
}

void world_pause(struct app *app, bool paused)
{
    PROMISE(app->has_ports && app->paused == paused, "only open ports are paused");
}

void world_drop_stranded(struct app *app)
{
    PROMISE(app->has_ports, "only open ports have clients");
}

void world_close_ports(struct app *app)
{
    PROMISE(!fake_of(app)->slots_lent, "ports close only when no generation has them");
}

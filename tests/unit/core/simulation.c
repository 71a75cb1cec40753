/* Random lives of three apps: a first, one that comes after it, and one that follows it. Their
 * supervisor is replaced at random moments. The fake world checks the invariants. */
#include "tests/unit/core/facts.h"

enum {
    SEEDS = 1500,
    STEPS = 150,
};

enum {
    FIRST,
    SECOND_APP,
    FOLLOWER,
};

static struct settings *sound_settings(const struct app_world *fake)
{
    static const char *const names[FAKE_APPS] = {"first", "second", "follower"};
    struct settings *settings = fake_settings();
    replace_string(&settings->name, names[fake - world.apps]);
    if (fake == &world.apps[FOLLOWER]) {
        replace_string(&settings->source, NULL);
        settings->follows = copy_string(names[FIRST]);
    }
    return settings;
}

static struct settings *random_settings(const struct app_world *fake)
{
    struct settings *settings = sound_settings(fake);
    if (draw(2))
        free(take_pointer(&settings->module));
    settings->shadow_copy = draw(8);
    settings->settle = draw(3) * 300;
    settings->swap = draw(2) ? SWAP_OVERLAP : SWAP_REPLACE;
    settings->instances = 1 + draw(3);
    settings->standby = settings->module ? draw(2) : 0;
    settings->keep = draw(3);
    settings->restart = draw(4) ? RESTART_ALWAYS : (enum restart_policy)draw(3);
    settings->give_up = draw(4) ? 0 : 1 + draw(4);
    settings->probation = draw(3) * 2 * SECOND;
    settings->start_timeout = 3 * SECOND;
    settings->recycle.every = draw(4) ? NEVER : (1 + draw(5)) * SECOND;
    settings->recycle.calls = draw(4) ? 0 : 3;
    settings->recycle.memory = draw(4) ? 0 : 100;
    if (!draw(6))
        strings_add(&settings->recycle.at, "7");
    settings->health.failures = 1 + draw(2);
    settings->health.http = draw(2) ? copy_string("/") : NULL;
    settings->critical = !draw(40);
    settings->dev = !draw(15);
    if (draw(2))
        strings_add(&settings->listen, draw(3) ? "80" : "unix:/s");
    if (!draw(4))
        strings_add(&settings->prepare, "migrate");
    if (!draw(6) && (settings->module || settings->listen.count)) {
        settings->start = START_ON_DEMAND;
        settings->idle = 2 * SECOND;
    }
    return settings;
}

static void configure(struct app *app, struct settings *settings)
{
    if (app_declare(app, settings))
        app_apply(app, settings, new_waiter());
    settings_drop(settings);
}

static void use_verb(struct app *app)
{
    switch (draw(10)) {
    case 0:
        app_stop(app, new_waiter());
        break;
    case 1:
        app_restart(app, new_waiter());
        break;
    case 2:
        app_reload(app, false, new_waiter());
        break;
    case 3:
        app_remove(app, new_waiter());
        configure(app, random_settings(app->world));
        break;
    case 4:
        app_recycle(app, "by request", new_waiter());
        break;
    case 5:
        app_rollback(app, NULL, false, new_waiter());
        break;
    case 6:
        configure(app, random_settings(app->world));
        break;
    default:
        app_start(app, new_waiter());
    }
}

static void stop_writing(struct app_world *fake)
{
    fake->writer = fake->hold_file = false;
    app_source_touched(fake->app);
    while (fake->holds)
        finish_hold(fake, draw(3));
}

static void change_source(struct app_world *fake)
{
    unsigned choice = draw(12);
    if (choice == 0)
        begin_hold(fake);
    fake->writer |= choice == 1;
    fake->hold_file |= choice == 2;
    fake->data_files = choice < 5;
    if (choice < 9)
        write_source(fake, draw(2) ? WORKS : (enum behaviour)draw(BEHAVIOURS), draw(2));
    if (choice >= 7)
        stop_writing(fake);
}

static void trouble(struct domain *domain)
{
    AUTO_FAILURE struct failure failure = {copy_string("it is unwell"), 0};
    const struct generation *generation = domain->generation;
    bool serves = domain->state == DOMAIN_RUNNING && generation->stage == STAGE_LIVE;
    unsigned choice = draw(5);
    if (choice < 2 && domain->state == DOMAIN_RUNNING && domain_needs_health_check(domain))
        domain_health_checked(domain, draw(4) ? &failure : NULL);
    else if (choice == 2 && serves && generation->release.settings->recycle.memory)
        domain_memory_measured(domain, draw(200));
    else if (choice == 3 && generation->slot != NO_SOCKETS)
        app_socket_shut_down(generation->app, generation->slot);
    else
        domain_unhealthy(domain, &failure);
}

static void do_something(struct app_world *fake)
{
    struct domain *domain = some_domain(fake);
    unsigned choice = draw(24);
    if (choice < 5)
        change_source(fake->app->settings->follows ? &world.apps[FIRST] : fake);
    else if (choice < 8 && domain)
        crash(domain, draw(3) ? 137 : 0);
    else if (choice < 10 && domain)
        trouble(domain);
    else if (choice < 14)
        use_verb(fake->app);
    else if (choice < 15 && fake->app->ports.awaiting_client)
        app_client_came(fake->app);
    else if (choice == 15)
        replace_supervisor(draw(2));
    else
        make_call(fake);
    pass_time(draw(3) ? draw(40) : draw(4000));
}

/* However bad the past, sound settings and a sound deploy end up running, unaided, whatever
 * becomes of the supervisor meanwhile. */
static void check_recovery(void)
{
    for (struct app_world *fake = world.apps; fake < world.apps + FAKE_APPS; fake++) {
        configure(fake->app, sound_settings(fake));
        if (!fake->app->intent.wanted)
            app_start(fake->app, new_waiter());
        if (!fake->app->settings->follows) {
            stop_writing(fake);
            deploy(fake, WORKS);
        }
    }
    for (unsigned times = draw(4); times--; replace_supervisor(draw(2)))
        pass_time(draw(200));
    /* A generation with the old settings may have gone idle meanwhile. */
    for (size_t i = 0; i < FAKE_APPS; i++) {
        pass_time(20 * MINUTE);
        if (world.apps[i].app->intent.dormant)
            app_client_came(world.apps[i].app);
    }
    pass_time(20 * MINUTE);
    for (size_t i = 0; i < FAKE_APPS && !world.shutting_down; i++) {
        const struct app_world *fake = &world.apps[i];
        int content = world.apps[i == FOLLOWER ? FIRST : i].content;
        PROMISE(app_state(fake->app) == APP_RUNNING, "the app recovers");
        PROMISE(live_content(fake) == content && fake->good == content, "the last content wins");
        PROMISE(!fake->app->deploy.refusal, "a source that runs is not said to be refused");
        PROMISE(fake->wake_at == NEVER, "an app at rest sets no timer");
    }
}

Test(simulation, every_promise_holds_through_random_lives)
{
    unsigned events[EVENT_KINDS] = {0}, calls_run = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        world_open(seed);
        world.faults = true;
        for (size_t i = 0; i < FAKE_APPS; i++)
            fake_app(i, random_settings(&world.apps[i]));
        app_needs(world.apps[SECOND_APP].app, world.apps[FIRST].app);
        app_needs(world.apps[FOLLOWER].app, world.apps[FIRST].app);
        for (size_t i = 0; i < FAKE_APPS; i++)
            boot_app(&world.apps[i]);
        for (unsigned step = 0; step < STEPS && !world.shutting_down; step++)
            do_something(&world.apps[draw(2) ? FIRST : draw(FAKE_APPS)]);
        world.faults = false;
        if (seed % 2)
            check_recovery();
        for (size_t kind = 0; kind < EVENT_KINDS; kind++)
            events[kind] += world.apps[0].events[kind];
        calls_run += world.calls_run;
        world_close();
    }
    cr_assert(calls_run > SEEDS);
    for (size_t kind = 0; kind < EVENT_KINDS; kind++)
        cr_assert(events[kind], "no life ever saw the event %s", event_names[kind]);
}

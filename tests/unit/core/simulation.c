/* Random lives of two apps, the second after the first. The fake world checks the invariants. */
#include "tests/unit/core/facts.h"

enum {
    SEEDS = 1500,
    STEPS = 150,
};

static struct settings *random_settings(void)
{
    struct settings *settings = fake_settings();
    if (draw(2))
        free(take_pointer(&settings->module));
    settings->shadow_copy = draw(8);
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
    settings->dev = !draw(15);
    if (draw(2))
        strings_add(&settings->listen, "80");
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
    app_configure(app, settings, new_waiter());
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
    case 3:
        app_reload(app, draw(2), false, new_waiter());
        break;
    case 4:
        app_recycle(app, "by request", new_waiter());
        break;
    case 5:
        app_rollback(app, NULL, false, new_waiter());
        break;
    case 6:
        configure(app, random_settings());
        break;
    default:
        app_start(app, new_waiter());
    }
}

static void do_something(struct fake_app *fake)
{
    struct domain *domain = some_domain(fake);
    unsigned choice = draw(20);
    if (choice < 4)
        deploy(fake, draw(2) ? WORKS : (enum temper)draw(TEMPERS));
    else if (choice < 7 && domain)
        crash(domain, draw(3) ? 137 : 0);
    else if (choice < 8 && domain)
        domain_unhealthy(domain, "it is unhealthy");
    else if (choice < 12)
        use_verb(fake->app);
    else if (choice < 13 && fake->app->awaiting_client)
        app_client_came(fake->app);
    else
        make_call(fake);
    pass_time(draw(3) ? draw(40) : draw(4000));
}

/* However bad the past, sound settings and a sound deploy end up running, unaided. */
static void check_recovery(struct fake_app *fake)
{
    if (!fake->app->wanted)
        app_start(fake->app, new_waiter());
    configure(fake->app, fake_settings());
    int content = deploy(fake, WORKS);
    pass_time(20 * MINUTE);
    PROMISE(app_state(fake->app) == APP_RUNNING, "the app recovers");
    PROMISE(live_content(fake) == content && fake->good == content, "the last content wins");
    PROMISE(!fake->app->refusal, "a source that runs is not said to be refused");
    PROMISE(fake->wake_at == NEVER, "an app at rest sets no timer");
}

Test(simulation, every_promise_holds_through_random_lives)
{
    unsigned events[EVENT_KINDS] = {0}, calls_run = 0;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        world_open(seed);
        world.mischief = true;
        for (size_t i = 0; i < FAKE_APPS; i++)
            fake_app(i, random_settings());
        app_needs(world.apps[1].app, world.apps[0].app);
        for (size_t i = 0; i < FAKE_APPS; i++)
            app_boot(world.apps[i].app, NULL);
        for (unsigned step = 0; step < STEPS; step++)
            do_something(&world.apps[draw(4) == 0]);
        world.mischief = false;
        for (size_t i = 0; seed % 2 && i < FAKE_APPS; i++)
            check_recovery(&world.apps[i]);
        for (size_t kind = 0; kind < EVENT_KINDS; kind++)
            events[kind] += world.apps[0].events[kind];
        calls_run += world.calls_run;
        world_close();
    }
    cr_assert(calls_run > SEEDS);
    for (size_t kind = 0; kind < EVENT_KINDS; kind++)
        cr_assert(events[kind], "no life ever saw the event %s", event_names[kind]);
}

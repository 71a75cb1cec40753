/* The manual's rules about time, each played out once on the fake clock. */
#include "tests/unit/core/facts.h"

static struct fake_app *fake;

static void run(struct settings *settings)
{
    world_open(1);
    fake = fake_app(0, settings);
    app_boot(fake->app, NULL);
    pass_time(MINUTE);
    cr_assert_eq(fake->good, 0);
}

static void run_defaults(void)
{
    run(fake_settings());
}

TestSuite(policy, .fini = world_close);

Test(policy, a_crash_during_probation_goes_back_to_the_last_good_and_no_further,
     .init = run_defaults)
{
    deploy(fake, WORKS);
    pass_time(SECOND);
    deploy(fake, CRASHES_LATER);
    pass_time(MINUTE);
    cr_assert_eq(live_content(fake), 0);
    cr_assert_eq(fake->events[EVENT_ROLLED_BACK], 1);
}

Test(policy, a_crash_after_probation_restarts_the_same_snapshot, .init = run_defaults)
{
    int content = deploy(fake, WORKS);
    pass_time(11 * SECOND);
    crash(some_domain(fake), 139);
    pass_time(SECOND);
    cr_assert_eq(live_content(fake), content);
    cr_assert_eq(app_state(fake->app), APP_RUNNING);
}

Test(policy, a_rejected_snapshot_is_not_tried_again_while_something_serves, .init = run_defaults)
{
    deploy(fake, HANGS);
    pass_time(2 * MINUTE);
    unsigned launches = fake->launches;
    app_source_changed(fake->app);
    pass_time(HOUR);
    cr_assert_eq(fake->launches, launches);
    cr_assert_eq(live_content(fake), 0);
    app_reload(fake->app, true, false, new_waiter());
    pass_time(2 * MINUTE);
    cr_assert_str_eq(world.last_failure, "did not become ready within 1m");
}

Test(policy, when_the_last_good_fails_too_neither_is_blamed, .init = run_defaults)
{
    int content = deploy(fake, WORKS);
    pass_time(SECOND);
    world.outage = true;
    crash(some_domain(fake), 1);
    pass_time(5 * MINUTE);
    while (app_state(fake->app) != APP_BACKOFF)
        pass_time(1);
    world.outage = false;
    pass_time(MINUTE);
    cr_assert_eq(live_content(fake), content);
    cr_assert_eq(fake->good, content);
}

Test(policy, backoff_doubles_up_to_its_limit_and_a_lone_crash_restarts_at_once,
     .init = run_defaults)
{
    world.outage = true;
    crash(some_domain(fake), 1);
    cr_assert_eq(fake->app->retry_at, world.now);
    for (millis full = 100; fake->app->failures < 20;
         full = full < 15 * SECOND ? 2 * full : 30 * SECOND) {
        for (unsigned failures = fake->app->failures; fake->app->failures == failures;)
            pass_time(1);
        millis wait = fake->app->retry_at - world.now;
        cr_assert(wait <= full && wait >= full * 3 / 4 - 1, "%jd for %jd", wait, full);
    }
    world.outage = false;
    pass_time(MINUTE);
    cr_assert_eq(app_state(fake->app), APP_RUNNING);
    crash(some_domain(fake), 1);
    cr_assert_eq(fake->app->retry_at, world.now);
}

Test(policy, a_deploy_cuts_the_backoff_short, .init = run_defaults)
{
    world.outage = true;
    crash(some_domain(fake), 1);
    while (fake->app->retry_at - world.now < 20 * SECOND)
        pass_time(100);
    world.outage = false;
    int content = deploy(fake, WORKS);
    pass_time(SECOND);
    cr_assert_eq(live_content(fake), content);
}

Test(policy, a_rollback_holds_over_a_restart_until_the_next_deploy, .init = run_defaults)
{
    deploy(fake, WORKS);
    pass_time(MINUTE);
    app_rollback(fake->app, NULL, false, NULL);
    pass_time(SECOND);
    app_restart(fake->app, NULL);
    pass_time(MINUTE);
    cr_assert_eq(live_content(fake), 0);
    int content = deploy(fake, WORKS);
    pass_time(SECOND);
    cr_assert_eq(live_content(fake), content);
}

Test(policy, recycling_more_often_than_probation_does_not_prevent_its_end)
{
    struct settings *settings = fake_settings();
    settings->recycle.every = 2 * SECOND;
    run(settings);
    cr_assert_gt(fake->events[EVENT_LIVE], 20);
}

Test(policy, an_app_that_gave_up_comes_back_with_a_deploy)
{
    struct settings *settings = fake_settings();
    settings->give_up = 3;
    run(settings);
    world.outage = true;
    crash(some_domain(fake), 1);
    pass_time(HOUR);
    cr_assert_eq(app_state(fake->app), APP_FAILED);
    cr_assert_eq(fake->launches, 3);
    world.outage = false;
    deploy(fake, WORKS);
    pass_time(SECOND);
    cr_assert_eq(app_state(fake->app), APP_RUNNING);
}

Test(policy, failures_with_a_recycle_between_them_are_not_in_a_row)
{
    struct settings *settings = fake_settings();
    settings->give_up = 2;
    run(settings);
    for (int day = 0; day < 3; day++) {
        app_recycle(fake->app, "daily", NULL);
        pass_time(SECOND);
        crash(some_domain(fake), 1);
        pass_time(24 * HOUR);
        cr_assert_eq(app_state(fake->app), APP_RUNNING);
    }
}

Test(policy, failures_with_an_idle_spell_between_them_are_not_in_a_row)
{
    struct settings *settings = fake_settings();
    settings->give_up = 2;
    settings->idle = HOUR;
    run(settings);
    for (int day = 0; day < 3; day++) {
        crash(some_domain(fake), 1);
        pass_time(24 * HOUR);
        cr_assert(fake->app->dormant);
        app_client_came(fake->app);
        pass_time(SECOND);
    }
}

Test(policy, the_loss_of_a_standby_does_not_prevent_the_end_of_probation)
{
    struct settings *settings = fake_settings();
    settings->standby = 1;
    world_open(1);
    fake = fake_app(0, settings);
    app_boot(fake->app, NULL);
    pass_time(SECOND);
    struct domain *standby = TAILQ_FIRST(&fake->app->live->domains);
    crash(standby->active ? TAILQ_NEXT(standby, link) : standby, 137);
    pass_time(MINUTE);
    cr_assert_eq(fake->good, 0);
}

Test(policy, identical_content_does_not_cut_the_backoff_short)
{
    world_open(1);
    fake = fake_app(0, fake_settings());
    world.outage = true;
    app_boot(fake->app, NULL);
    while (fake->app->retry_at - world.now < 20 * SECOND)
        pass_time(100);
    unsigned launches = fake->launches;
    app_source_changed(fake->app);
    pass_time(SECOND);
    cr_assert_eq(fake->launches, launches);
    world.outage = false;
    pass_time(MINUTE);
    cr_assert_eq(app_state(fake->app), APP_RUNNING);
}

/* The manual's rules about time, each played out once on the fake clock. */
#include <errno.h>

#include "tests/unit/core/facts.h"

static struct app_world *fake;

static void run(struct settings *settings)
{
    world_open(1);
    fake = fake_app(0, settings);
    boot_app(fake);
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
    touch_source(fake, true);
    pass_time(HOUR);
    cr_assert_eq(fake->launches, launches);
    cr_assert_eq(live_content(fake), 0);
    app_reload(fake->app, false, new_waiter());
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
    cr_assert_eq(fake->app->backoff.retry_at, world.now);
    for (millis full = 100; fake->app->backoff.failures < 20;
         full = full < 15 * SECOND ? 2 * full : 30 * SECOND) {
        for (unsigned failures = fake->app->backoff.failures;
             fake->app->backoff.failures == failures;)
            pass_time(1);
        millis wait = fake->app->backoff.retry_at - world.now;
        cr_assert(wait <= full && wait >= full * 3 / 4 - 1, "%jd for %jd", wait, full);
    }
    world.outage = false;
    pass_time(MINUTE);
    cr_assert_eq(app_state(fake->app), APP_RUNNING);
    crash(some_domain(fake), 1);
    cr_assert_eq(fake->app->backoff.retry_at, world.now);
}

Test(policy, a_deploy_cuts_the_backoff_short, .init = run_defaults)
{
    world.outage = true;
    crash(some_domain(fake), 1);
    while (fake->app->backoff.retry_at - world.now < 20 * SECOND)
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
        cr_assert(fake->app->intent.dormant);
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
    boot_app(fake);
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
    boot_app(fake);
    while (fake->app->backoff.retry_at - world.now < 20 * SECOND)
        pass_time(100);
    unsigned launches = fake->launches;
    touch_source(fake, true);
    pass_time(SECOND);
    cr_assert_eq(fake->launches, launches);
    world.outage = false;
    pass_time(MINUTE);
    cr_assert_eq(app_state(fake->app), APP_RUNNING);
}

Test(policy, a_change_deploys_after_settle_and_each_further_one_starts_that_over,
     .init = run_defaults)
{
    int content = 0;
    for (int i = 0; i < 10; i++) {
        content = write_source(fake, WORKS, false);
        pass_time(SECOND - 1);
        cr_assert_eq(fake->events[EVENT_TRYING], 1);
    }
    pass_time(SECOND / 2);
    cr_assert_eq(live_content(fake), content);
}

Test(policy, holds_nest_and_the_last_one_decides, .init = run_defaults)
{
    begin_hold(fake);
    begin_hold(fake);
    int content = deploy(fake, WORKS);
    finish_hold(fake, true);
    pass_time(HOUR);
    cr_assert_eq(fake->app->source.obstacle, OBSTACLE_HOLD);
    finish_hold(fake, false);
    pass_time(HOUR);
    cr_assert_eq(fake->app->source.obstacle, OBSTACLE_FAILED_HOLD);
    cr_assert_eq(live_content(fake), 0);
    begin_hold(fake);
    finish_hold(fake, true);
    pass_time(SECOND / 2);
    cr_assert_eq(live_content(fake), content);
}

Test(policy, a_failed_hold_outlasts_the_supervisor_and_a_restart, .init = run_defaults)
{
    begin_hold(fake);
    deploy(fake, WORKS);
    finish_hold(fake, false);
    replace_supervisor(false);
    app_restart(fake->app, NULL);
    pass_time(HOUR);
    cr_assert_eq(live_content(fake), 0);
    int content = write_source(fake, WORKS, false);
    pass_time(2 * SECOND);
    cr_assert_eq(live_content(fake), content);
}

Test(policy, a_later_change_voids_a_snapshot_by_quiet_but_not_a_whole_one, .init = run_defaults)
{
    for (int whole = 0; whole <= 1; whole++) {
        unsigned tried = fake->events[EVENT_TRYING];
        write_source(fake, WORKS, whole);
        while (!fake->app->deploy.in_progress.made)
            pass_time(1);
        write_source(fake, WORKS, false);
        pass_time(SECOND / 2);
        cr_assert_eq(fake->events[EVENT_TRYING], tried + (unsigned)whole);
        pass_time(MINUTE);
    }
}

static void write_while_starting(void)
{
    while (!fake->app->candidate)
        pass_time(1);
    write_source(fake, WORKS, false);
    while (fake->app->candidate)
        pass_time(1);
}

Test(policy, an_app_that_deploys_itself_is_slowed_down_and_a_user_is_not, .init = run_defaults)
{
    deploy(fake, WORKS);
    for (int round = 0; round < 200; round++)
        write_while_starting();
    cr_assert_eq(fake->events[EVENT_WARNING], 0);
    fake->data_files = 1;
    millis began = world.now;
    for (int round = 0; round < 12; round++)
        write_while_starting();
    cr_assert_eq(fake->events[EVENT_WARNING], 1);
    cr_assert_gt(world.now - began, 10 * MINUTE);
    fake->data_files = 0;
    int content = write_source(fake, WORKS, false);
    pass_time(2 * SECOND);
    cr_assert_eq(live_content(fake), content);
}

static unsigned tries_after_a_candidate_fails(int cause)
{
    deploy(fake, HANGS);
    pass_time(SECOND);
    unsigned tried = fake->events[EVENT_TRYING];
    AUTO_FAILURE struct failure failure = {0};
    failure_set(&failure, cause, "503 Resource temporarily unavailable");
    domain_unhealthy(TAILQ_FIRST(&fake->app->candidate->domains), &failure);
    pass_time(HOUR);
    return fake->events[EVENT_TRYING] - tried;
}

Test(policy, only_a_failure_that_is_a_shortage_is_tried_again_whatever_it_says)
{
    struct settings *settings = fake_settings();
    settings->swap = SWAP_OVERLAP;
    run(settings);
    cr_assert_eq(tries_after_a_candidate_fails(0), 0);
    cr_assert_eq(tries_after_a_candidate_fails(ECONNREFUSED), 0);
    cr_assert_eq(tries_after_a_candidate_fails(EAGAIN), 1);
}

static void check_health(struct domain *domain, const char *outcomes)
{
    AUTO_FAILURE struct failure failure = {copy_string("500"), 0};
    for (; *outcomes; outcomes++)
        domain_health_checked(domain, *outcomes == 'x' ? &failure : NULL);
}

Test(policy, health_fails_only_in_a_row_and_an_http_check_stands_for_every_instance)
{
    struct settings *settings = fake_settings();
    settings->instances = 2;
    settings->health.http = copy_string("/");
    run(settings);
    struct domain *first = TAILQ_FIRST(&fake->app->live->domains);
    cr_assert(domain_needs_health_check(first));
    cr_assert_not(domain_needs_health_check(TAILQ_NEXT(first, link)));
    check_health(first, "xx-xx-xx");
    cr_assert_eq(fake->events[EVENT_UNHEALTHY], 0);
    check_health(first, "x");
    cr_assert_eq(fake->events[EVENT_UNHEALTHY], 2);
}

Test(policy, an_app_that_is_always_too_large_is_recycled_once_for_each_stable_spell)
{
    struct settings *settings = fake_settings();
    settings->recycle.memory = 100;
    run(settings);
    domain_memory_measured(some_domain(fake), 100);
    cr_assert_null(fake->app->candidate);
    for (int second = 0; second < 30; second++, pass_time(SECOND))
        domain_memory_measured(some_domain(fake), 101);
    cr_assert_eq(fake->events[EVENT_LIVE], 1 + 3);
}

Test(policy, a_time_of_day_recycles_once_even_if_the_clock_jumps_over_it)
{
    struct settings *settings = fake_settings();
    strings_add(&settings->recycle.at, "86400");
    run(settings);
    pass_time(24 * HOUR);
    cr_assert_eq(fake->events[EVENT_LIVE], 2);
    world.clock_offset = 25 * HOUR;
    replace_supervisor(true);
    pass_time(2 * MINUTE);
    cr_assert_eq(fake->events[EVENT_LIVE], 3);
}

Test(policy, a_critical_app_ends_molt_with_its_status)
{
    struct settings *settings = fake_settings();
    settings->critical = true;
    settings->restart = RESTART_NEVER;
    run(settings);
    cr_assert_not(world.shutting_down);
    crash(some_domain(fake), 7);
    pass_time(SECOND);
    cr_assert(world.shutting_down);
    cr_assert_eq(world.exit_status, 7);
}

Test(policy, a_follower_swaps_and_rolls_back_with_its_leader, .init = run_defaults)
{
    struct settings *settings = fake_settings();
    replace_string(&settings->name, "worker");
    replace_string(&settings->source, NULL);
    settings->follows = copy_string("app");
    struct app_world *follower = fake_app(1, settings);
    app_needs(follower->app, fake->app);
    boot_app(follower);
    int content = deploy(fake, WORKS);
    pass_time(MINUTE);
    cr_assert_eq(live_content(follower), content);
    app_rollback(fake->app, NULL, false, NULL);
    pass_time(MINUTE);
    cr_assert_eq(live_content(follower), 0);
}

/* What users see of `molt upgrade` from a released molt. */
#include <signal.h>

#include "tests/extra/released/scenes.h"

static void upgrade_in(const struct scene *const *scenes)
{
    arrange_scenes(scenes);
    upgrade_to_working_tree();
    carry_on_scenes();
}

/* By name, and without the words that tell how long a backoff has left. */
static json_t *status_of_apps(void)
{
    json_t *apps = json_parsed("{}"), *all = status_of(NULL, "apps"), *app;
    size_t index;
    json_array_foreach (all, index, app) {
        if (contains(string_member(app, "note"), "tries again in"))
            json_object_set_new(app, "note", json_string("tries again"));
        json_object_set(apps, string_member(app, "name"), app);
    }
    return apps;
}

/* A failed hold stays in force, but the words for it are in no record. */
static void check_same_status(json_t *before)
{
    await_sources_at_rest();
    json_t *after = status_of_apps(), *app;
    const char *name;
    check_carried_over("the status", before, after, WORDS("*.uptime_ms"));
    json_object_foreach (before, name, app) {
        json_t *later = json_object_get(after, name);
        CHECK(integer_member(later, "uptime_ms") >= integer_member(app, "uptime_ms"));
    }
}

ReleasedTest(an_upgrade_under_load_fails_no_request_and_changes_no_status)
{
    arrange_scenes(SCENES(ALL_SCENES));
    struct load *loads[] = {
        start_load((struct load_plan){.address = site_address}),
        start_load((struct load_plan){.address = site_address, .keep_alive = true}),
        start_load((struct load_plan){.address = LOCAL_ADDRESS}),
        start_load((struct load_plan){.app = "counter", .method = "slow", .params = "5"}),
    };
    struct load *counts =
        start_load((struct load_plan){.app = "counter", .method = "count", .clients = 1});
    json_t *before = status_of_apps();
    upgrade_to_working_tree();
    for (size_t i = 0; i < COUNT(loads); i++) {
        await_requests(loads[i], 20);
        finish_flawless_load(loads[i]);
    }
    long counted = (long)finish_flawless_load(counts).answered;
    CHECK(data_number("counter", "count") == 1 + counted);
    check_same_status(before);
    carry_on_scenes();
}

ReleasedTest(a_supervisor_that_is_killed_after_an_upgrade_loses_nothing)
{
    arrange_scenes(SCENES(&site, &counter, &local_sockets, &not_running, &behind_source, &services,
                          &holds, &backoffs, &fallback));
    json_t *before = status_of_apps();
    struct load *pages = start_load((struct load_plan){.address = site_address});
    upgrade_to_working_tree();
    kill_supervisor(SIGKILL);
    check_same_status(before);
    carry_on_scenes();
    finish_flawless_load(pages);
}

ReleasedTest(deploys_and_rollbacks_after_an_upgrade_fail_no_request)
{
    arrange_scenes(SCENES(&site, &local_sockets, &behind_source));
    struct load *pages = start_load((struct load_plan){.address = site_address});
    struct load *local = start_load((struct load_plan){.address = LOCAL_ADDRESS});
    struct load *calls = start_load((struct load_plan){.app = "rolled-back"});
    upgrade_to_working_tree();
    carry_on_scenes();
    finish_flawless_load(pages);
    finish_flawless_load(local);
    finish_flawless_load(calls);
}

ReleasedTest(a_hold_still_holds_and_a_failed_one_still_deploys_nothing)
{
    upgrade_in(SCENES(&holds));
}

ReleasedTest(failures_count_on_and_probation_goes_on)
{
    upgrade_in(SCENES(&backoffs, &fallback));
}

ReleasedTest(a_backoff_ends_when_it_was_due)
{
    add_app("a", "command = \"false\"; backoff = { min = \"3s\"; };");
    start_released();
    EVENTUALLY(status_number("a", "restarts") >= 2);
    upgrade_to_working_tree();
    long restarts = status_number("a", "restarts");
    EVENTUALLY(status_number("a", "restarts") == restarts + 1);
    CHECK_CONTAINS(MUST("history", "a"), text("failed %ld times in a row", restarts + 1));
}

ReleasedTest(swaps_and_stops_finish_and_their_verbs_get_the_answer)
{
    upgrade_in(SCENES(&candidates, &stops, &drains));
}

ReleasedTest(calls_handles_listeners_and_half_lines_carry_on)
{
    upgrade_in(SCENES(&conversations, &handles, &partial_lines));
}

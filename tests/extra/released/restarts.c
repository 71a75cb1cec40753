/* The working tree's molt, started on a state directory that a released one has used. */
#include "tests/extra/released/records.h"
#include "tests/extra/released/scenes.h"

static const char *const apps[] = {"web", "worker", "counter", "local", "rolled-back", "rejected"};

static void arrange_apps(void)
{
    arrange_scenes(SCENES(&site, &counter, &local_sockets, &behind_source));
}

static json_t *history_of(const char *app)
{
    return rpc("history", "{\"app\":\"%s\"}", app).result;
}

/* What outlasts a shutdown, of each app. */
static json_t *describe_apps(void)
{
    json_t *all = json_parsed("{}");
    for (size_t i = 0; i < COUNT(apps); i++) {
        json_t *status = status_of(apps[i], "");
        json_object_set(status, "history", history_of(apps[i]));
        json_object_set(all, apps[i], status);
    }
    return all;
}

static void check_restarted(const char *app, json_t *before)
{
    static const char *const lasting[] = {"snapshot", "snapshots", "last_good", "version"};
    await_proven(app);
    for (size_t i = 0; i < COUNT(lasting); i++)
        CHECK_SAYING(json_equal(json_at(before, lasting[i]), status_of(app, lasting[i])),
                     "%s of %s was %s", lasting[i], app, json_shown(json_at(before, lasting[i])));
    CHECK(status_number(app, "generation") > integer_member(before, "generation"));
    CHECK(status_number(app, "domains.0.id") > json_integer_value(json_at(before, "domains.0.id")));

    json_t *earlier = json_at(before, "history"), *history = history_of(app);
    while (json_array_size(history) > json_array_size(earlier))
        json_array_remove(history, json_array_size(earlier));
    check_carried_over(text("the history of %s", app), earlier, history, NULL);
}

static void check_restart(json_t *before)
{
    for (size_t i = 0; i < COUNT(apps); i++)
        check_restarted(apps[i], json_at(before, apps[i]));
    carry_on_scenes();
}

ReleasedTest(a_restart_after_an_upgrade_keeps_data_history_and_snapshots_to_roll_back_to)
{
    arrange_apps();
    json_t *before = describe_apps();
    upgrade_to_working_tree();
    CHECK(call_number("counter", "count") == 2);
    restart_as_working_tree();
    CHECK(data_number("counter", "count") == 2);
    check_restart(before);
}

ReleasedTest(a_state_directory_opens_whole_with_no_upgrade)
{
    arrange_apps();
    json_t *before = describe_apps();
    restart_as_working_tree();
    check_restart(before);
}

ReleasedTest(the_last_good_snapshots_run_although_the_sources_are_gone)
{
    arrange_apps();
    stop_molt();
    remove_tree("local");
    remove_tree("counter");
    launch_molt((struct molt_plan){0});
    EVENTUALLY(served_version(LOCAL_ADDRESS) == 2 && call_number("counter", "version") == 2);
}

/* A start makes a new generation, so each file is written again, from what was read of it. With
 * `scratch`, that generation also runs in a new place. */
ReleasedTest(every_key_of_state_json_is_read_and_written_again)
{
    arrange_apps();
    stop_molt();
    json_t *released = read_state_files();
    launch_molt((struct molt_plan){0});
    for (size_t i = 0; i < COUNT(apps); i++)
        await_proven(apps[i]);
    stop_molt();
    json_t *rewritten = read_state_files();
    check_records("state.json", released, rewritten,
                  WORDS("*.generations", "web.place", "worker.place"));
    for (size_t i = 0; i < COUNT(apps); i++)
        CHECK(integer_member(json_at(rewritten, apps[i]), "generations") >
              integer_member(json_at(released, apps[i]), "generations"));
}

/* The working tree reads the released molt's records, and is then made to hand over in turn. A key
 * that it does not read, or writes under another name, is missing the second time. */
#include "tests/extra/released/records.h"
#include "tests/extra/released/scenes.h"

/* Meanwhile the test's own request is answered, candidates are again told to load or start, a
 * call's deadline may be worked out anew, and state.json, of which "remembered" is a hash, may be
 * written with its members in another order. An app's "front" is that of its ports, which a
 * released molt left out until the app had first started. */
static void check_handed_on(json_t *released)
{
    await_sources_at_rest();
    json_t *handed_on = pause_upgrade();
    finish_upgrade();
    check_records("the records", released, handed_on,
                  WORDS(SUPERVISOR_RECORD ".upgrade.id", SUPERVISOR_RECORD ".*.sent",
                        "starting.*.sent", "falling-back.*.sent", "late.*.sent",
                        SUPERVISOR_RECORD ".calls.*.deadline", "*.remembered", "on-demand.front"));
}

ReleasedTest(every_key_of_the_records_is_read_and_handed_on)
{
    arrange_scenes(SCENES(ALL_SCENES));
    json_t *released = pause_upgrade();
    finish_upgrade();
    check_handed_on(released);
    carry_on_scenes();
}

/* These keys are set only for a moment, or only after rare trouble. So they are written into the
 * records here, as the released molt would have written them. */
ReleasedTest(rare_keys_are_read_and_handed_on)
{
    arrange_scenes(SCENES(&site, &counter, &not_running, &candidates));
    json_t *released = pause_upgrade();
    amend_record(released, "web", "{\"reliefs\":2,\"shortages\":3,\"redeploy_at\":4000000000000}");
    amend_record(released, "web.ports.pools.0", "{\"dual\":true}");
    amend_record(released, "web.running.0.domains.0.handover", "{\"unlisted\":[\"[::1]:9\"]}");
    amend_record(released, "counter", "{\"recycled_time\":1000}");
    amend_record(released, "stopped", "{\"unbooted\":true}");
    amend_record(released, "halves", "{\"removed\":true}");
    amend_record(released, "blocked",
                 "{\"wish.cause\":2,\"wish.insist\":true,\"wish.force\":true}");
    amend_record(released, SUPERVISOR_RECORD, "{\"exit_status\":7}");

    /* A snapshot that was being taken is given up, and asked for again. */
    json_t *copy = json_parsed(json_shown(released));
    amend_record(released, "blocked-too",
                 "{\"wish.cause\":2,\"wish.insist\":true,\"wish.force\":true}");
    amend_record(copy, "blocked-too",
                 "{\"wish.made\":false,\"taking.made\":true,\"taking.cause\":2,"
                 "\"taking.insist\":true,\"taking.force\":true}");
    finish_upgrade();
    check_handed_on(released);
    candidates.carry_on();
}

ReleasedTest(recorded_work_is_done_by_the_next_supervisor)
{
    arrange_scenes(SCENES(&counter, &stops));
    deploy_module("counter", 3);
    const char *unused =
        text("state/apps/counter/snapshots/%s", status_text("counter", "snapshots.2"));
    json_t *released = pause_upgrade();
    CHECK(exists(unused) && json_array_remove(json_at(released, "counter.kept"), 2) == 0);
    amend_record(released, "counter", "{\"untidy\":true}");
    amend_record(released, "stopping.running.0.domains.0.tree", "{\"killed\":true}");
    shell("sed -i 's/^apps = (/&{ name = \"new\"; command = \"sleep 1000\"; },/' molt.conf");
    amend_record(released, SUPERVISOR_RECORD, "{\"backlog\":true,\"watch_config\":false}");
    finish_upgrade();
    EVENTUALLY(!exists(unused));
    AWAIT_STATE("stopping", "stopped");
    AWAIT_STATE("new", "running");
}

ReleasedTest(a_recorded_shutdown_ends_with_its_status)
{
    arrange_scenes(SCENES(&site));
    amend_record(pause_upgrade(), SUPERVISOR_RECORD, "{\"shutting_down\":true,\"exit_status\":7}");
    finish_upgrade();
    CHECK(await_molt_exit() == 7);
}

ReleasedTest(a_time_to_recycle_that_came_during_the_upgrade_counts)
{
    arrange_scenes(SCENES(&counter));
    long generation = status_number("counter", "generation");
    amend_record(pause_upgrade(), "counter", "{\"recycle_time\":1000}");
    finish_upgrade();
    EVENTUALLY(status_number("counter", "generation") == generation + 1);
}

/* Good and bad releases, on five nodes. */
#include "tests/extra/fleet/rig.h"

static struct load *loads[MOST_NODES];

static void load_every_node(void)
{
    EACH_NODE (node)
        loads[node - rig.nodes] =
            start_load((struct load_plan){.address = node->address, .clients = 1, .pause = 10});
}

/* From the nodes' own histories: how many had begun their deploy, and how many ended it, when this
 * one began. */
static void count_at_start(const struct host *one, size_t *begun, size_t *proven)
{
    millis start = time_of(one, "trying");
    *begun = *proven = 0;
    EACH_NODE (node) {
        *begun += time_of(node, "trying") <= start;
        *proven += time_of(node, "proven") <= start;
    }
}

SystemTest(fleet, a_good_release_reaches_all_five_under_load_after_a_canary_and_two_at_a_time)
{
    start_rig((struct rig_plan){.nodes = 5, .probation = "1s", .master_settings = "parallel = 2;"});
    load_every_node();

    put_version(2, NULL, NULL);
    EVENTUALLY(is_complete(2));
    CHECK(all_serve(2));
    size_t most_at_once = 0, canaries = 0;
    EACH_NODE (node) {
        EVENTUALLY(load_newest(loads[node - rig.nodes]) == 2);
        finish_flawless_load(loads[node - rig.nodes]);
        size_t begun, proven;
        count_at_start(node, &begun, &proven);
        canaries += proven == 0;
        most_at_once = begun - proven > most_at_once ? begun - proven : most_at_once;
    }
    CHECK(canaries == 1 && most_at_once == 2);
    CHECK(starts_of(2, NULL) == 5);

    const char *status = FLEET("status").out;
    CHECK_CONTAINS(status, "): complete; earlier: 1\nNODE   RELEASE  STATE    HEALTH\n");
    CHECK(occurrences(status, "  2        current  running\n") == 5);
    use_molt(rig.nodes[0].molt);
    CHECK(same_string(MUST("fleet", "status", "web"), status));
    CHECK_CONTAINS(VERB("fleet", "publish", "web").err, "this is not the master of web");
}

static void check_back_on(int version, const char *script)
{
    EACH_NODE (node) {
        CHECK(served_version(node->address) == version);
        CHECK(same_string(read_text(file_on(node, "app/run")), script));
        use_molt(node->molt);
        EVENTUALLY(json_is_null(status_of("web", "source_ahead")));
    }
}

SystemTest(fleet, a_release_that_fails_on_the_canary_reaches_no_other_node)
{
    start_rig((struct rig_plan){
        .nodes = 5, .probation = "2s", .master_settings = "automatic = false; parallel = 4;"});
    const char *script = read_text("master/app/run");
    load_every_node();

    put_version(2, "node*", NULL);
    struct outcome outcome = FLEET("publish", "web");
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "release 2 of web was rejected by node");
    CHECK_CONTAINS(outcome.err, "5 of 5 nodes have release 1");
    CHECK_CONTAINS(outcome.err, "no database here");
    CHECK_CONTAINS(FLEET("status").out, "no database here");
    CHECK(starts_of(2, NULL) == 1);
    check_back_on(1, script);
    CHECK(starts_of(1, NULL) == 5);
    EACH_NODE (node)
        CHECK(finish_flawless_load(loads[node - rig.nodes]).newest == 1);

    put_version(3, NULL, "node*");
    outcome = FLEET("publish", "web");
    CHECK_CONTAINS(outcome.err, "it failed on probation: exited with status 9");
    CHECK(starts_of(3, NULL) == 1);
    check_back_on(1, script);

    publish_version(4);
    CHECK(all_serve(4));
}

SystemTest(fleet, a_later_rejection_returns_the_updated_nodes_without_the_master_or_the_store)
{
    start_rig((struct rig_plan){.nodes = 5});
    const char *script = read_text("master/app/run");
    struct host *last = &rig.nodes[4];
    load_every_node();

    write_text(file_on(last, "app/.molt-hold"), "");
    put_version(2, last->name, NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(occurrences(job_out(publish), ": has release 2\n") == 4);
    EVENTUALLY(contains(job_out(publish), "node5: waiting: the source has a .molt-hold file"));
    stop_host(&rig.master);
    stop_store();

    remove_tree(file_on(last, "app/.molt-hold"));
    EVENTUALLY(starts_of(2, last) == 1 && all_serve(1));
    EACH_NODE (node)
        EVENTUALLY(same_string(read_text(file_on(node, "app/run")), script));
    EACH_NODE (node)
        finish_flawless_load(loads[node - rig.nodes]);
    use_molt(last->molt);
    CHECK_CONTAINS(MUST("fleet", "status"), "rejected by node5: ");
}

SystemTest(fleet, rollback_goes_further_back_each_time_and_old_releases_are_pruned)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2, .master_settings = "keep = 3;"});
    CHECK_CONTAINS(FLEET("rollback", "web").err, "web has no earlier release");
    for (int version = 2; version <= 5; version++) {
        put_version(version, NULL, NULL);
        EVENTUALLY(is_complete(version));
    }
    EVENTUALLY(count_entries("store/files") == 4);
    CHECK_CONTAINS(FLEET("rollback", "web", "1").err, "release 1 of web is not kept");

    CHECK_CONTAINS(FLEET("rollback", "web").out, "release 6 of web is on 2 nodes");
    CHECK(all_serve(4));
    CHECK_CONTAINS(FLEET("status").out, "as in release 4): complete");
    CHECK(FLEET("rollback", "web").status == 0 && all_serve(3));
    CHECK(FLEET("rollback", "web", "5").status == 0 && all_serve(5));
    CHECK(FLEET("rollback", "web").status == 0 && all_serve(4));

    /* The master's own copy is still version 5, and is not news. */
    MUST("restart", "fleet");
    THROUGHOUT(SECOND, is_complete(9));
    CHECK(occurrences(shell("ls node1/state/data/fleet/apps/web"), ".tar.zst") <= 2);
}

SystemTest(fleet, publish_does_not_undo_a_rollback_on_the_master)
{
    start_rig((struct rig_plan){
        .servers.members = 1, .nodes = 1, .master_settings = "automatic = false;"});
    publish_version(2);
    CHECK(all_serve(2));

    use_molt(rig.master.molt);
    MUST("rollback", "web");
    CHECK(FLEET("publish", "web").status == 0);
    CHECK(served_version(rig.master.address) == 1 && all_serve(1));
}

SystemTest(fleet, a_stopped_app_is_no_canary_and_starts_on_the_new_release)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2});
    EACH_NODE (node) {
        use_molt(node->molt);
        MUST("stop", "web");
        EVENTUALLY(same_string(node_says(node, "health"), "stopped"));
    }
    put_version(2, NULL, NULL);
    CHECK_CONTAINS(FLEET("publish", "web").err, "no node that is up runs the app");

    use_molt(rig.nodes[0].molt);
    MUST("start", "web");
    EVENTUALLY(is_complete(2));
    CHECK(starts_of(2, &rig.nodes[1]) == 0);
    use_molt(rig.nodes[1].molt);
    MUST("start", "web");
    CHECK(all_serve(2));
}

SystemTest(fleet, a_newer_release_overtakes_one_that_is_on_probation)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2});
    struct host *canary = &rig.nodes[0];
    write_text(file_on(&rig.nodes[1], "app/.molt-hold"), "");
    rig.plan.probation = "1h";
    stop_host(canary);
    start_host(canary);
    put_version(2, NULL, NULL);
    struct job *first = START_FLEET("publish", "web");
    EVENTUALLY(served_version(canary->address) == 2);

    struct job *second = START_FLEET("rollback", "web");
    CHECK_CONTAINS(finish_job(first).err, "release 2 of web was overtaken by release 3");
    EVENTUALLY(all_serve(1));
    CHECK(starts_of(2, NULL) == 1);
    CHECK_CONTAINS(job_out(second), "release 3 of web is announced");
}

SystemTest(fleet, a_slow_node_keeps_one_turn_and_the_others_pass_it)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 5});
    struct host *canary = &rig.nodes[0], *slow = &rig.nodes[1];
    rig.plan.probation = "1h";
    stop_host(slow);
    start_host(slow);
    EACH_NODE (node)
        if (node != canary)
            write_text(file_on(node, "app/.molt-hold"), "");
    put_version(2, NULL, NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(same_string(fleet_says("phase"), "rolling"));
    remove_tree(file_on(slow, "app/.molt-hold"));
    EVENTUALLY(same_string(node_says(slow, "state"), "probation"));

    EACH_NODE (node)
        remove_tree(file_on(node, "app/.molt-hold"));
    EVENTUALLY(occurrences(job_out(publish), ": has release 2\n") == 4);
    CHECK(!job_ended(publish) && same_string(fleet_says("phase"), "rolling"));
}

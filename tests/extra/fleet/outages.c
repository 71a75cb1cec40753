/* Nodes, etcd and the store going away, and coming back. */
#include <signal.h>
#include <string.h>

#include "tests/extra/fleet/rig.h"

static void compact(void)
{
    const char *answer = ETCDCTL("put", "elsewhere", "1", "-w", "fields");
    ETCDCTL("compact", text("%d", first_number(strstr(answer, "Revision"))));
}

static pid_t fleet_pid(const struct host *host)
{
    use_molt(host->molt);
    return domain_pid("fleet");
}

SystemTest(fleet, nodes_that_were_down_or_frozen_catch_up_past_a_compaction)
{
    start_rig((struct rig_plan){.nodes = 5, .node_settings = "lease = \"4s\";"});
    struct host *down = &rig.nodes[0], *frozen = &rig.nodes[1];
    stop_host(down);
    pid_t sleeper = fleet_pid(frozen);
    send_signal(sleeper, SIGSTOP);
    /* This breaks the frozen node's watch, so that the history which it misses is really gone. */
    for (size_t i = 0; i < MOST_MEMBERS; i++)
        kill_member(i);
    for (size_t i = 0; i < MOST_MEMBERS; i++)
        start_member(i);
    await_etcd();
    publish_version(2);
    publish_version(3);
    compact();
    CHECK(same_string(node_says(down, "state"), "down"));
    CHECK(same_string(node_says(frozen, "release"), "1"));

    start_host(down);
    send_signal(sleeper, SIGCONT);
    EVENTUALLY(all_serve(3));
    CHECK(starts_of(2, NULL) == 3);
    EVENTUALLY(same_string(node_says(down, "release"), "3"));
    EVENTUALLY(same_string(node_says(frozen, "state"), "current"));
}

SystemTest(fleet, a_node_that_dies_with_the_turn_does_not_block_the_rest)
{
    start_rig((struct rig_plan){.nodes = 5, .node_settings = "lease = \"4s\";"});
    struct host *victim = &rig.nodes[0];
    rig.plan.probation = "1h";
    stop_host(victim);
    start_host(victim);
    EVENTUALLY(same_string(node_says(victim, "state"), "current"));
    EACH_NODE (node)
        if (node != victim)
            write_text(file_on(node, "app/.molt-hold"), "");
    put_version(2, NULL, NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(same_string(node_says(victim, "state"), "probation"));
    EACH_NODE (node)
        remove_tree(file_on(node, "app/.molt-hold"));
    EVENTUALLY(occurrences(ETCDCTL("get", "--prefix", "--keys-only", "/molt/queue/"), "web") == 5);
    CHECK(starts_of(2, NULL) == 1);

    kill_host(victim);
    struct outcome outcome = finish_job(publish);
    CHECK_CONTAINS(outcome.out, "release 2 of web is on 4 nodes");
    CHECK(outcome.status == 0 && same_string(node_says(victim, "state"), "down"));

    rig.plan.probation = "300ms";
    start_host(victim);
    EVENTUALLY(all_serve(2) && same_string(node_says(victim, "release"), "2"));
}

SystemTest(fleet, with_etcd_down_every_node_serves_and_the_roll_out_resumes_afterwards)
{
    start_rig((struct rig_plan){.nodes = 5, .probation = "1s"});
    struct load *loads[5];
    EACH_NODE (node)
        loads[node - rig.nodes] =
            start_load((struct load_plan){.address = node->address, .clients = 1, .pause = 10});
    kill_member(0);
    put_version(2, NULL, NULL);
    EVENTUALLY(call_app("fleet", "publish", "{\"app\":\"web\"}").code == 0);
    EVENTUALLY(starts_of(2, NULL) >= 1);
    kill_member(1);
    kill_member(2);

    CHECK_CONTAINS(FLEET("status").err, "etcd at http://127.0.0.1:");
    for (size_t i = 0; i < COUNT(loads); i++)
        await_requests(loads[i], 40);
    CHECK(starts_of(2, NULL) < 5);
    for (size_t i = 0; i < MOST_MEMBERS; i++)
        start_member(i);
    EVENTUALLY(all_serve(2));
    EVENTUALLY(is_complete(2));
    CHECK(starts_of(2, NULL) == 5);
    for (size_t i = 0; i < COUNT(loads); i++)
        finish_flawless_load(loads[i]);
}

SystemTest(fleet, with_the_store_down_every_node_serves_and_the_roll_out_resumes_afterwards)
{
    start_rig((struct rig_plan){.nodes = 5, .master_settings = ""});
    stop_store();
    put_version(2, NULL, NULL);
    EVENTUALLY(contains(FLEET("status").out, "is not published: the store at http://127.0.0.1:"));
    CHECK(FLEET("publish", "web").status == 1);
    CHECK(all_serve(1));

    EACH_NODE (node)
        send_signal(fleet_pid(node), SIGSTOP);
    start_store();
    EVENTUALLY(same_string(fleet_says("release"), "2"));
    stop_store();
    EACH_NODE (node)
        send_signal(fleet_pid(node), SIGCONT);
    EACH_NODE (node)
        EVENTUALLY(contains(node_says(node, "message"), "the store at"));
    CHECK(all_serve(1));

    start_store();
    EVENTUALLY(all_serve(2));
    EVENTUALLY(is_complete(2) && !*fleet_says("unpublished"));
}

SystemTest(fleet, a_member_that_hangs_is_left_for_another)
{
    start_rig((struct rig_plan){.nodes = 5});
    send_signal(servers.members[0]->pid, SIGSTOP);
    put_version(2, NULL, NULL);
    EVENTUALLY(call_app("fleet", "publish", "{\"app\":\"web\"}").code == 0);
    EVENTUALLY(all_serve(2));
    EVENTUALLY(is_complete(2));
}

SystemTest(fleet, releases_go_on_after_etcd_and_the_master_have_lost_everything)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2});
    publish_version(2);
    stop_host(&rig.master);
    kill_member(0);
    remove_tree("etcd-0");
    remove_tree("master/state");
    start_member(0);
    start_host(&rig.master);
    EACH_NODE (node)
        EVENTUALLY(same_string(node_says(node, "state"), "idle"));
    CHECK(all_serve(2));
    publish_version(3);
    CHECK(is_complete(3) && all_serve(3));
}

SystemTest(fleet, a_roll_out_survives_the_death_of_a_fleet_app_and_of_a_supervisor)
{
    start_rig((struct rig_plan){
        .servers.members = 1, .nodes = 2, .probation = "2s", .node_settings = "lease = \"1h\";"});
    put_version(2, NULL, NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(starts_of(2, NULL) >= 1);
    EACH_NODE (node) {
        send_signal(fleet_pid(node), SIGKILL);
        node->molt->may_be_replaced = true;
        send_signal(supervisor_pid(), SIGKILL);
    }
    finish_job(publish);
    EVENTUALLY(all_serve(2) && is_complete(2));
}

static bool etcd_is_quiet(void)
{
    double before = etcd_other_calls();
    pause_for(500);
    return etcd_other_calls() == before;
}

SystemTest(fleet, an_idle_node_asks_for_nothing_but_its_lease)
{
    start_rig((struct rig_plan){.nodes = 5, .node_settings = "lease = \"6s\";"});
    EVENTUALLY(etcd_is_quiet());
    const char *requests = read_text("store/access.log");
    millis began = monotonic_now();
    double others = etcd_other_calls(), renewals = etcd_renewals();

    EVENTUALLY((pause_for(500), etcd_renewals() >= renewals + 5 * 4));
    renewals = etcd_renewals() - renewals;
    double seconds = (double)(monotonic_now() - began) / SECOND;
    double of_nodes = 5 * (seconds / 2 + 1), of_master = seconds / 3 + 1;
    CHECK(renewals <= of_nodes + of_master);
    CHECK(etcd_other_calls() == others);
    CHECK(same_string(read_text("store/access.log"), requests));
}

SystemTest(fleet, a_source_left_half_updated_does_not_run_and_is_finished)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2});
    struct host *node = &rig.nodes[0];
    /* A directory that is not the fleet's to remove stops the update between two files. */
    write_text(file_on(node, "app/zone/own.log"), "");
    put_version(2, NULL, NULL);
    write_text("master/app/zone", "");
    CHECK_CONTAINS(FLEET("publish", "web").err,
                   "cannot put zone in the source: Directory not empty");
    CHECK(starts_of(2, node) == 0 && served_version(node->address) == 1);
    CHECK(!exists(file_on(node, "app/.molt-hold")));

    /* And this is what a power cut at that moment leaves. */
    stop_host(node);
    remove_tree(file_on(node, "app/zone"));
    copy_file("master/app/run", file_on(node, "app/run"));
    write_text(file_on(node, "app/.molt-hold"), "The fleet is updating this source.\n");
    kill_member(0);
    start_host(node);
    EVENTUALLY(served_version(node->address) == 1);
    CHECK(starts_of(2, node) == 0);
    start_member(0);
    EVENTUALLY(all_serve(2));
}

SystemTest(fleet, a_node_that_stays_down_leaves_the_list)
{
    start_rig((struct rig_plan){
        .servers.members = 1, .nodes = 2, .master_settings = "automatic = false; keep = 1;"});
    stop_host(&rig.nodes[1]);
    publish_version(2);
    CHECK(same_string(node_says(&rig.nodes[1], "state"), "down"));
    publish_version(3);
    EVENTUALLY(!*node_says(&rig.nodes[1], "state"));
    start_host(&rig.nodes[1]);
    EVENTUALLY(same_string(node_says(&rig.nodes[1], "release"), "3"));
}

SystemTest(fleet, a_canary_that_is_stopped_or_shut_down_does_not_reject_the_release)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 3});
    struct host *stopped = &rig.nodes[0], *shut_down = &rig.nodes[1], *last = &rig.nodes[2];
    write_text(file_on(shut_down, "app/.molt-hold"), "");
    write_text(file_on(last, "app/.molt-hold"), "");
    put_version(2, NULL, "node[12]");
    put_program("master/app/crasher", 2, "start=hang");
    START_FLEET("publish", "web");
    EVENTUALLY(starts_of(2, stopped) == 1);
    use_molt(stopped->molt);
    MUST("stop", "web");

    remove_tree(file_on(shut_down, "app/.molt-hold"));
    EVENTUALLY(starts_of(2, shut_down) == 1);
    stop_host(shut_down);
    CHECK(same_string(fleet_says("phase"), "canary"));
    remove_tree(file_on(last, "app/.molt-hold"));
    EVENTUALLY(is_complete(2) && served_version(last->address) == 2);
}

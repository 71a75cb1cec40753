/* A release runs on a node only during that node's turn, and counts only if it ran. */
#include <fcntl.h>

#include "tests/extra/fleet/rig.h"

static void restart_with(struct host *host, const char *settings)
{
    rig.plan.app = text("source = \"app\"; command = \"./run\"; listen = [\"%s\"];"
                        "health = \"/health\"; %s",
                        host->address, settings);
    stop_host(host);
    start_host(host);
}

/* Until there is a file "go". */
static struct job *hold_web(const struct host *host)
{
    use_molt(host->molt);
    struct job *hold = START_VERB("hold", "web", "--", "sh", "-c",
                                  "touch held; until [ -e go ]; do sleep 0.05; done");
    EVENTUALLY(exists("held"));
    return hold;
}

SystemTest(fleet, a_node_under_molt_hold_keeps_its_source_and_is_no_canary)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    struct host *node = &rig.nodes[0];
    restart_with(node, "watch = false;");
    AWAIT_STATE("web", "running");
    const char *script = read_text(file_on(node, "app/run"));
    struct job *hold = hold_web(node);

    put_version(2, "node*", NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(contains(job_out(publish), "node1: waiting: ") || job_ended(publish));
    CHECK_CONTAINS(job_out(publish), "node1: waiting: deploys are held");
    CHECK(same_string(read_text(file_on(node, "app/run")), script));

    write_text("go", "");
    CHECK(finish_job(hold).status == 0);
    CHECK_CONTAINS(finish_job(publish).err, "release 2 of web was rejected by node1");
}

SystemTest(fleet, a_master_under_molt_hold_does_not_publish_what_it_ran_before)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    struct job *hold = hold_web(&rig.master);
    put_version(2, NULL, NULL);
    CHECK_CONTAINS(FLEET("publish", "web").err, "cannot deploy it: deploys are held");
    CHECK(is_complete(1));
    write_text("go", "");
    finish_job(hold);
}

static void check_one_canary(void)
{
    EVENTUALLY(node_in_state("probation"));
    THROUGHOUT(2 * SECOND, starts_of(2, NULL) == 1);
}

static void start_pair_on_long_probation(void)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 2});
    rig.plan.probation = "1h";
    EACH_NODE (node) {
        restart_with(node, "");
        AWAIT_STATE("web", "running");
    }
}

SystemTest(fleet, a_canary_keeps_its_turn_though_its_source_stirs_during_the_swap)
{
    start_pair_on_long_probation();
    put_version(2, NULL, NULL);
    shell("sed -i '1a cp -p run \"%s/$HOST/app/stir\"; rm \"%s/$HOST/app/stir\"' master/app/run",
          sandbox_path("."), sandbox_path("."));
    START_FLEET("publish", "web");
    check_one_canary();
}

SystemTest(fleet, a_canary_keeps_its_turn_while_molt_puts_the_deploy_off)
{
    start_pair_on_long_probation();
    int writers[2];
    EACH_NODE (node)
        writers[node - rig.nodes] =
            open(file_on(node, "app/notes"), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    put_version(2, NULL, NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(contains(job_out(publish), "the source is being written"));
    THROUGHOUT(SECOND, occurrences(shell("cat node?/app/run"), "starts 2.") == 1);
    for (size_t i = 0; i < COUNT(writers); i++)
        close_at(&writers[i]);
    check_one_canary();
}

SystemTest(fleet, a_failure_rejects_the_release_whatever_the_app_does_next)
{
    start_rig((struct rig_plan){.servers.members = 1, .nodes = 1});
    struct host *node = &rig.nodes[0];
    write_text(file_on(node, "app/.molt-hold"), "");
    put_version(2, "node*", NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(contains(job_out(publish), "node1: waiting: "));

    /* With nothing to fall back on, the app gives up, which becomes its last error. */
    stop_host(node);
    remove_tree(file_on(node, "app"));
    remove_tree(file_on(node, "state"));
    rig.plan.app = text("source = \"app\"; command = \"./run\"; listen = [\"%s\"]; give_up = 1;",
                        node->address);
    start_host(node);
    EVENTUALLY(same_string(fleet_says("phase"), "rejected"));
    CHECK_CONTAINS(fleet_says("rejection"), "no database here");
}

SystemTest(fleet, a_canary_that_is_stopped_on_probation_has_not_passed)
{
    start_pair_on_long_probation();
    struct host *canary = &rig.nodes[0];
    stop_host(&rig.nodes[1]);
    put_version(2, NULL, NULL);
    struct job *publish = START_FLEET("publish", "web");
    EVENTUALLY(same_string(node_says(canary, "state"), "probation"));
    use_molt(canary->molt);
    MUST("stop", "web");
    CHECK_CONTAINS(finish_job(publish).err, "no node that is up runs the app");
    CHECK(same_string(fleet_says("phase"), "canary"));

    use_molt(canary->molt);
    MUST("start", "web");
    EVENTUALLY(same_string(node_says(canary, "state"), "probation"));
}

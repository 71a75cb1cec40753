#include <signal.h>

#include "tests/support/harness.h"
#include "tests/support/survival.h"

static const char config[] = "apps = ({ name = \"m\"; module = \"app/m.so\"; });";

SystemTest(survival, an_acknowledged_write_survives_a_kill_and_a_torn_one_does_no_harm)
{
    put_module("app/m.so", 1, "");
    start_molt(config);
    for (int i = 1; i <= 10; i++) {
        CHECK(rpc("data.set", "{\"app\":\"m\",\"key\":\"k\",\"value\":%d}", i).code == 0);
        kill_supervisor(SIGKILL);
        CHECK(same_string(MUST("data", "m", "k"), text("%d\n", i)));
    }
    stop_molt();
    shell("printf '{\"k\":\"99' >>state/apps/m/data.jsonl");
    start_molt(config);
    MUST("data", "m", "other", "0.1");
    stop_molt();
    start_molt(config);
    CHECK_CONTAINS(rpc("data.get", "{\"app\":\"m\"}").line, "{\"k\":10,\"other\":0.1}");
}

SystemTest(survival, the_data_file_stays_small_however_often_it_is_written)
{
    put_module("app/m.so", 1, "");
    start_molt(config);
    for (int i = 0; i < 400; i++)
        CHECK(rpc("data.set", "{\"app\":\"m\",\"key\":\"k\",\"value\":\"%020000d\"}", i).code == 0);
    EVENTUALLY(read_bytes("state/apps/m/data.jsonl").length < 2 << 20);
    kill_supervisor(SIGKILL);
    CHECK_CONTAINS(MUST("data", "m", "k"), "0399\"");
}

SystemTest(survival, writes_and_kills_during_a_slow_compaction_lose_nothing)
{
    put_module("app/m.so", 1, "");
    launch_molt((struct molt_plan){
        .config = config, .launch.env = WORDS(text("LD_PRELOAD=%s", fixture("slow_disk.so")))});
    int written = 0;
    for (int round = 0; round < 6; round++) {
        /* Until a compaction is under way; in every other round, until it is over. */
        for (int phase = 0; phase <= round % 2; phase++)
            for (millis since = monotonic_now();
                 exists("state/apps/m/data.jsonl.compact") == (phase == 1); written++) {
                CHECK(keep_waiting(since));
                CHECK(
                    !rpc("data.set", "{\"app\":\"m\",\"key\":\"k%d\",\"value\":1}", written).code);
                CHECK(!rpc("data.set", "{\"app\":\"m\",\"key\":\"big\",\"value\":\"%050000d\"}", 0)
                           .code);
            }
        kill_supervisor(SIGKILL);
        json_t *all = json_at(rpc("data.get", "{\"app\":\"m\"}").result, "value");
        CHECK(json_object_size(all) == (size_t)written + 1);
        CHECK(!exists("state/apps/m/data.jsonl.compact"));
    }
}

SystemTest(survival, a_state_file_that_could_not_be_written_is_written_after_an_upgrade)
{
    put_module("app/m.so", 1, "");
    start_molt(config)->may_be_replaced = true;
    EVENTUALLY(exists("state/apps/m/state.json"));
    make_directory("state/apps/m/state.json.new");
    put_module("app/m.so", 2, "");
    EVENTUALLY(contains(molt_output(), "cannot write") && status_is("m", "version", "2"));
    MUST("upgrade");
    shell("rmdir state/apps/m/state.json.new");
    EVENTUALLY(contains(read_text("state/apps/m/state.json"), status_text("m", "snapshot")));
}

SystemTest(survival, a_state_directory_of_a_newer_format_is_refused_and_left_alone)
{
    put_module("app/m.so", 1, "");
    start_molt(config);
    AWAIT_STATE("m", "running");
    stop_molt();
    write_text("state/format", "7\n");
    const char *listing = "find state -printf '%p %s %T@ %m\\n'", *before = shell("%s", listing);
    struct outcome outcome = VERB("run", "molt.conf");
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "format 7");
    CHECK(same_string(shell("%s", listing), before));
}

SystemTest(survival, a_state_file_that_cannot_be_read_is_set_aside)
{
    put_module("app/m.so", 1, "");
    start_molt(config);
    stop_molt();
    write_text("state/apps/m/state.json", "{\"generations\": 3, \"sou");
    start_molt(config);
    AWAIT_STATE("m", "running");
    CHECK_CONTAINS(read_text("state/apps/m/state.json.damaged"), "generations");
}

/* The fixture's app had two good deploys, "one" and "two", of a script that prints that word. Here
 * its source is broken, so all that runs comes from the state directory. */
SystemTest(survival, a_state_directory_of_format_1_opens_whole)
{
    shell("tar -xpzf %s/tests/fixtures/state-format-1.tar.gz", SOURCE_DIRECTORY);
    write_script("app/run", "exit 1");
    start_molt("apps = ({ name = \"old\"; source = \"app\"; command = \"./run\"; });");
    EVENTUALLY(contains(molt_output(), "| two"));
    AWAIT_STATE("old", "running");
    CHECK(status_number("old", "generation") > 2 && status_number("old", "domains.0.id") > 2);
    CHECK(count_events("old", "proven") == 2);
    CHECK(same_string(MUST("data", "old", "kept"), "[1, \"é\"]\n"));
    MUST("rollback", "old");
    CHECK_CONTAINS(molt_output(), "| one");
}

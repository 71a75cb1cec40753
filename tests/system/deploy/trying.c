/* A version that does not work never takes the place of one that does. */
#include <signal.h>

#include "tests/system/deploy/subject.h"

static void expect_rejection(const char *reason)
{
    CHECK_CONTAINS(REFUSAL("reload", "app"), reason);
    CHECK_CONTAINS(status_text("app", "last_error"), reason);
    CHECK(served() == 1);
}

static void kill_live_domain(void)
{
    pid_t pid = domain_pid("app");
    send_signal(pid, SIGKILL);
    EVENTUALLY(domain_pid("app") != pid);
}

TreeTest(trying, broken_versions_are_rejected_with_the_reason_and_the_old_one_comes_back)
{
    start_app("start_timeout = \"2s\"; stop_timeout = \"200ms\"; watch = false;");
    struct load *load = load_app();
    put_version("src", 2, "start=say:no-database,exit:3");
    expect_rejection("no-database");
    put_version("src", 3, "start=crash");
    expect_rejection("SEGV");
    put_version("src", 4, "start=hang");
    expect_rejection("2s");
    write_text("lacking.c", "void absent(void); int main(void) { absent(); }");
    shell(kind == COMMAND ? "echo 'void absent(void) {}' | cc -xc -shared -o libgone.so -;"
                            "cc -o src/server lacking.c $PWD/libgone.so;"
                            "cc -xc -shared -o libgone.so /dev/null"
                          : "cc -shared -fPIC -o src/m.so lacking.c");
    expect_rejection("absent");
    if (kind == MODULE) {
        put_version("src", 5, "constructor=crash");
        expect_rejection("SEGV");
    }
    CHECK(finish_flawless_load(load).newest == 1);
    kill_live_domain();
    await_version(1);
}

TreeTest(trying, a_crash_in_the_old_versions_stop_is_not_blamed_on_the_new)
{
    put_version("src", 1, "stop=crash");
    start_app("probation = \"300ms\";");
    deploy_version(2, "");
    EVENTUALLY(status_is("app", "last_good", live_snapshot()));
    CHECK(served() == 2 && journal_count("v1 stop") == 1);
    CHECK(!count_events("app", "rolled-back") && status_number("app", "restarts") == 0);
}

AppTest(trying, a_newer_deploy_overtakes_a_candidate)
{
    start_app("stop_timeout = \"100ms\";");
    put_version("src", 2, "start=wait:never");
    EVENTUALLY(journal_count("v2 start"));
    deploy_version(3, "");
    CHECK(count_events("app", "overtaken") == 1);
}

TreeTest(trying, a_failure_on_probation_goes_back_to_the_last_good_and_no_further)
{
    start_app("probation = \"2s\";");
    EVENTUALLY(status_is("app", "last_good", live_snapshot()));
    deploy_version(2, "");
    deploy_version(3, "");
    bool second_is_proven = count_events("app", "proven") > 1;
    kill_live_domain();
    await_version(second_is_proven ? 2 : 1);
    CHECK(count_events("app", "rolled-back") == 1);
    CHECK(*status_text("app", "source_ahead"));

    /* When that fails too, neither is blamed. */
    kill_live_domain();
    await_version(3);
}

TreeTest(trying, a_proven_version_is_restarted_from_its_own_snapshot)
{
    start_app("probation = \"100ms\"; watch = false;");
    put_version("src", 2, "");
    MUST("reload", "app");
    EVENTUALLY(status_is("app", "last_good", live_snapshot()));
    put_version("src", 3, "");
    kill_live_domain();
    await_version(2);
}

AppTest(trying, a_source_that_is_broken_when_molt_starts_runs_its_last_good)
{
    put_version("src", 1, "");
    put_module("other/m.so", 7, "");
    const char *config = text("apps = (%s, { name = \"other\"; module = \"other/m.so\"; });",
                              app_config("probation = \"100ms\";"));
    start_molt("%s", config);
    EVENTUALLY(*status_text("app", "last_good"));
    for (int round = 0; round < 2; round++) {
        stop_molt();
        if (round == 0)
            put_version("src", 2, "start=exit:1");
        else
            remove_tree("src");
        start_molt("%s", config);
        await_version(1);
        CHECK(call_number("other", "version") == 7);
        CHECK(*status_text("app", "source_ahead"));
    }
    deploy_version(3, "");
}

AppTest(trying, a_rollback_stays_over_restarts_until_the_next_deploy)
{
    start_app("");
    const char *first = live_snapshot();
    deploy_version(2, "");
    deploy_version(3, "");
    struct load *load = load_app();
    MUST("rollback", "app");
    CHECK(served() == 2);
    MUST("rollback", "app", text("%.6s", first));
    CHECK(served() == 1);
    CHECK_CONTAINS(REFUSAL("rollback", "app", "ffffffffffff"), "ffffffffffff");
    finish_flawless_load(load);
    MUST("restart", "app");
    CHECK(served() == 1);
    stop_molt();
    start_app("");
    THROUGHOUT(A_WHILE, served() == 1);
    deploy_version(4, "");
}

TreeTest(trying, prepare_runs_once_for_each_new_snapshot_and_can_reject_it)
{
    write_script("src/migrate", text("cat step >> %s; test -s step || { echo empty-step; false; }",
                                     sandbox_path("migrations")));
    write_text("src/step", "a");
    start_app("prepare = \"./migrate\"; watch = false;");
    write_text("src/step", "b");
    MUST("reload", "app");
    MUST("recycle", "app");
    MUST("rollback", "app");
    put_version("src", 2, "");
    write_text("src/step", "");
    expect_rejection("empty-step");
    cr_assert_str_eq(read_text("migrations"), "ab");
}

TreeTest(trying, a_follower_swaps_and_rolls_back_with_its_leader)
{
    put_version("src", 1, "");
    put_module("src/worker.so", 1, "");
    start_molt("apps = (%s, { name = \"worker\"; follows = \"app\"; module = \"worker.so\"; });",
               app_config("watch = false;"));
    EVENTUALLY(call_number("worker", "version") == 1);
    put_version("src", 2, "start=exit:1");
    put_module("src/worker.so", 2, "");
    REFUSAL("reload", "app");
    CHECK(call_number("worker", "version") == 1);
    put_version("src", 2, "");
    MUST("reload", "app");
    EVENTUALLY(call_number("worker", "version") == 2);
    MUST("rollback", "app");
    EVENTUALLY(call_number("worker", "version") == 1);
    CHECK(status_is("worker", "snapshot", live_snapshot()));
}

AppTest(trying, the_last_error_goes_once_the_source_is_mended)
{
    start_app("");
    for (int version = 1; version <= 2; version++) {
        put_version("src", 9, "start=crash");
        await_source_ahead("rejected");
        CHECK(*status_text("app", "last_error"));
        deploy_version(version, "");
        EVENTUALLY(!*status_text("app", "last_error"));
    }
}

TreeTest(trying, a_hold_that_changes_nothing_waits_for_the_candidate_under_way)
{
    start_app("");
    put_version("src", 2, "start=wait:go");
    EVENTUALLY(journal_count("v2 start") == 1);
    struct job *hold = START_VERB("hold", "app", "--", "true");
    THROUGHOUT(A_WHILE, journal_count("v2 start") == 1 && !job_ended(hold));
    write_text("go", "");
    CHECK(finish_job(hold).status == 0 && served() == 2 && journal_count("v2 start") == 1);
}

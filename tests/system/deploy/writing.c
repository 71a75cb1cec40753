/* molt never moves or loses what an app wrote, and a source gains its owner nothing. */
#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>

#include "tests/system/deploy/subject.h"

/* Writes as the app would, which can make its own directory writable if it is not root. */
static void write_in_place(const char *name, const char *content)
{
    shell("cd %s; chmod u+w .; echo %s > %s", live_place(), content, name);
}

AppTest(writing, a_deploy_that_would_leave_writes_behind_is_refused_until_it_is_forced)
{
    start_app("keep = 1; probation = \"1ms\";");
    deploy_version(2, "");
    const char *written = live_place();
    write_in_place("orders.db", "precious");
    put_version("src", 3, "");
    await_source_ahead("orders.db");
    const char *reason = REFUSAL("reload", "app");
    CHECK(contains(reason, "orders.db") && contains(reason, "persist") &&
          contains(reason, "scratch"));
    CHECK_CONTAINS(REFUSAL("rollback", "app"), "orders.db");

    send_signal(domain_pid("app"), SIGKILL);
    EVENTUALLY(status_number("app", "restarts") == 1);
    stop_molt();
    start_app("keep = 1; probation = \"1ms\";");
    CHECK(served() == 2 && same_string(live_place(), written));

    MUST("reload", "--force", "app");
    for (int version = 4; version <= 7; version++)
        deploy_version(version, "");
    EVENTUALLY(count_snapshots() <= 3);
    cr_assert_str_eq(read_text(text("%s/orders.db", written)), "precious\n");
}

TreeTest(writing, persisted_data_outlives_deploys_and_triggers_none)
{
    start_app("persist = [\"uploads/\", \"app.db\"];");
    /* A watcher that was slow to set up takes one more look at the source. */
    await_rest(supervisor_pid());
    shell("cd %s; echo photo > uploads/a; echo rows > app.db", live_place());
    write_text("src/app.db-wal", "");
    THROUGHOUT(A_WHILE, !*status_text("app", "source_ahead"));
    deploy_version(2, "");
    shell("echo more >> %s/app.db", live_place());
    MUST("rollback", "app");
    cr_assert_str_eq(shell("cd %s; cat uploads/a app.db", live_place()), "photo\nrows\nmore\n");

    put_version("next", 3, "");
    shell("mv src old; mv next src");
    await_source_ahead("old/");
    CHECK(served() == 1);
    shell("mv old/uploads old/app.db src/");
    MUST("reload", "app");
    CHECK(served() == 3);
    cr_assert_str_eq(read_text(text("%s/uploads/a", live_place())), "photo\n");
}

TreeTest(writing, scratch_survives_a_crash_and_goes_with_its_generation)
{
    write_text("src/cache/seed", "seed\n");
    start_app("scratch = [\"cache/\"]; probation = \"1ms\";");
    const char *first = live_place();
    shell("echo grown >> %s/cache/seed", first);
    send_signal(domain_pid("app"), SIGKILL);
    EVENTUALLY(status_number("app", "restarts") == 1);
    await_version(1);
    cr_assert_str_eq(read_text(text("%s/cache/seed", live_place())), "seed\ngrown\n");
    deploy_version(2, "");
    cr_assert_str_eq(read_text(text("%s/cache/seed", live_place())), "seed\n");
    EVENTUALLY(!exists(first));
}

SystemTest(writing, a_root_app_that_changes_a_deployed_file_loses_nothing)
{
    skip_unless_root();
    write_text("src/orders", "");
    write_script("src/run", "echo order >> orders; exec sleep 1000");
    start_molt("apps = ({ name = \"app\"; source = \"src\"; command = \"./run\"; ready = \"50ms\";"
               "watch = false; });");
    AWAIT_STATE("app", "running");
    const char *orders = text("%s/orders", live_place());
    EVENTUALLY(*read_text(orders));
    write_text("src/new", "");
    CHECK_CONTAINS(REFUSAL("reload", "app"), "orders");
    MUST("reload", "--force", "app");
    EVENTUALLY(same_string(read_text(text("%s/orders", live_place())), "order\n"));
    cr_assert_str_eq(read_text(orders), "order\n");
    cr_assert_str_eq(read_text("src/orders"), "");
}

static bool nobody_can(const char *command)
{
    return !finish_job(start_job((struct launch){.user = "nobody"}, WORDS("sh", "-ec", command)))
                .status;
}

TreeTest(writing, another_users_source_runs_as_that_user_and_gains_them_nothing)
{
    skip_unless_root();
    put_version("src", 1, "");
    shell("mkdir -m 700 vault; echo secret > vault/key; ln -s ../vault/key src/link");
    give_to("nobody", "src");
    shell("cp -a vault src/; install -m 4755 /bin/true src/set-id");
    start_app("persist = [\"up/\"]; scratch = [\"tmp/\"];");
    CHECK(process_number(domain_pid("app"), "Uid") == getpwnam("nobody")->pw_uid);
    const char *place = live_place();
    CHECK(nobody_can(text("cd %s; touch up/a tmp/a; test ! -u set-id", place)));
    CHECK(!nobody_can(text("touch %s/stray", place)));
    CHECK(!nobody_can(text("cat %s/link", place)));
    CHECK(!nobody_can(text("cat %s/vault/key", place)));

    shell("rm -r src/up; ln -s ../vault/made src/up");
    CHECK_CONTAINS(REFUSAL("reload", "--force", "app"), "Permission denied");
    CHECK(!exists("vault/made") && served() == 1);
}

TreeTest(writing, a_running_app_is_never_shut_out_of_its_snapshot)
{
    skip_unless_root();
    put_version("src", 1, "");
    give_to("nobody", "src");
    start_app("watch = false;");
    const char *reading = text("cat %s/%s", live_place(), entry);
    shell("mkdir -m 700 private; mv src private/");
    REFUSAL("reload", "app");
    struct stat status;
    CHECK(stat(app_directory(), &status) == 0 && status.st_mode & S_IXOTH);
    shell("rm private/src/%s; chmod o+w private/src; ln -s private/src src", entry);
    REFUSAL("reload", "app");
    CHECK(stat(app_directory(), &status) == 0 && !(status.st_mode & S_IXOTH));
    CHECK(nobody_can(reading));
}

AppTest(writing, a_source_that_others_can_write_needs_an_explicit_user)
{
    skip_unless_root();
    put_version("src", 1, "");
    sandbox_share();
    shell("chmod o+w src");
    start_molt("apps = (%s);", app_config(""));
    EVENTUALLY(contains(status_text("app", "last_error"), "`user`"));
    CHECK(status_count("app", "domains") == 0);
    stop_molt();
    start_app("user = \"nobody\";");
    CHECK(served() == 1);
}

SystemTest(writing, an_owner_from_outside_the_user_namespace_is_no_user_to_run_as)
{
    skip_unless_root();
    if (RUN("unshare", "-r", "true").status)
        cr_skip_test("needs user namespaces");
    choose_kind(LONE_MODULE);
    put_version("src", 1, "");
    give_to("nobody", "src");
    launch_molt((struct molt_plan){.config = text("apps = (%s);", app_config("")),
                                   .launch.wrapper = WORDS("unshare", "-r")});
    await_version(1);
    deploy_version(2, "");
}

SystemTest(writing, an_apply_does_not_deploy_what_a_failed_hold_left)
{
    static const char config[] =
        "apps = ({ name = \"m\"; source = \"app\"; module = \"m.so\"; %s });";
    put_module("app/m.so", 1, "");
    put_module("second.so", 2, "");
    start_molt(config, "");
    AWAIT_STATE("m", "running");
    CHECK(VERB("hold", "m", "--", "sh", "-c", "cp second.so app/m.so; false").status == 1);
    write_config(config, "exclude = [\"*.bak\"];");
    CHECK_CONTAINS(VERB("apply").err, "a held command failed");
    CHECK(call_number("m", "version") == 1);
    MUST("reload", "m");
    CHECK(call_number("m", "version") == 2 && contains(MUST("apply"), "no app changed"));
}

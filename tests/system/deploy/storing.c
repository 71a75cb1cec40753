/* Snapshots are shared, bounded and checked, and nothing that runs is tied to the source. */
#include <signal.h>
#include <sys/stat.h>

#include "tests/system/deploy/subject.h"

TreeTest(storing, snapshots_share_files_and_all_but_the_kept_ones_go)
{
    write_text("src/asset", "unchanged");
    start_app("keep = 2; probation = \"1ms\";");
    for (int version = 2; version <= 6; version++)
        deploy_version(version, "");
    EVENTUALLY(count_snapshots() <= 3 && count_snapshots() == status_count("app", "snapshots"));
    struct stat copy, source;
    CHECK(stat(text("%s/asset", live_place()), &copy) == 0 && stat("src/asset", &source) == 0);
    CHECK(copy.st_nlink >= count_snapshots() && source.st_nlink == 1);
    cr_assert_str_eq(shell("cd %s/current; pwd -P", app_directory()), text("%s\n", live_place()));
    MUST("rollback", "app");
    CHECK(served() == 5);
}

static void truncate_entry(const char *place)
{
    shell("f=%s/%s; chmod u+w $f; truncate -s 3000 $f", place, entry);
}

AppTest(storing, a_damaged_snapshot_never_runs)
{
    start_app("probation = \"1ms\";");
    const char *first = live_place();
    deploy_version(2, "");
    truncate_entry(first);
    CHECK_CONTAINS(REFUSAL("rollback", "app"), "damaged");
    CHECK(served() == 2);

    const char *second = live_place();
    stop_molt();
    truncate_entry(second);
    start_app("");
    CHECK(served() == 2 && !count_events("app", "crashed"));
}

TreeTest(storing, a_copy_that_a_kill_cut_short_is_never_used)
{
    struct molt *molt = start_app("");
    const char *copy = text("%s/staging/spare/big", app_directory());
    put_version("next", 2, "");
    shell("truncate -s 100M next/big; mv src old; mv next src");
    for (millis since = monotonic_now(); !exists(copy) && served() == 1; pause_for(1))
        CHECK(monotonic_now() - since < PATIENCE);
    send_signal(molt->job->pid, SIGKILL);
    await_molt_exit();
    EVENTUALLY(!is_alive(molt->supervisor));
    shell("echo small > src/big");
    start_app("");
    await_version(2);
    cr_assert_str_eq(read_text(text("%s/big", live_place())), "small\n");
    CHECK(!exists(copy));
}

TreeTest(storing, a_full_disk_rejects_the_deploy_and_the_app_serves_on)
{
    if (RUN("unshare", "-rm", "true").status)
        cr_skip_test("needs user namespaces");
    start_app("");
    const char *directory = app_directory();
    stop_molt();
    launch_molt((struct molt_plan){
        .launch.wrapper = WORDS("unshare", "-rm", "sh", "-ec",
                                "mount -t tmpfs -o size=4m none \"$0\"; exec \"$@\"", directory)});
    await_version(1);
    struct load *load = load_app();
    const char *filler = text("/proc/%d/root%s/filler", supervisor_pid(), directory);
    shell("! head -c 5M /dev/zero > %s", filler);
    put_version("src", 2, "");
    await_source_ahead("No space left");
    CHECK_CONTAINS(REFUSAL("reload", "app"), "No space left");
    CHECK(served() == 1);
    shell("rm %s", filler);
    MUST("reload", "app");
    CHECK(served() == 2);
    finish_flawless_load(load);
}

SystemTest(storing, a_programs_library_and_a_scripts_interpreter_come_from_the_snapshot)
{
    put_fixture("helper.so", "src/lib/libhelper.so", 1, "");
    write_text("main.c", "#include <stdio.h>\n#include <unistd.h>\nint helper_version(void);\n"
                         "int main(void) { dprintf(1, \"helper %d\\n\", helper_version());"
                         "pause(); }");
    for (const char *const *tags = WORDS("enable", "disable"); *tags; tags++) {
        shell("cc -o src/interpreter main.c src/lib/libhelper.so "
              "-Wl,--%s-new-dtags,-rpath,$PWD/src/lib;"
              "echo \"#!$PWD/src/interpreter\" > src/script; chmod +x src/script",
              *tags);
        start_molt("defaults = { source = \"src\"; watch = false; ready = \"50ms\"; }; apps = ("
                   "{ name = \"app\"; command = \"%s\"; });",
                   sandbox_path("src/interpreter"));
        AWAIT_STATE("app", "running");
        CHECK(!contains(read_text(text("/proc/%d/maps", domain_pid("app"))), sandbox_path("src")));
        stop_molt();
    }
    shell("cp /bin/sh src/interpreter; echo 'while sleep 1; do :; done' >> src/script");
    start_molt("apps = ({ name = \"app\"; source = \"src\"; command = \"./script\";"
               "ready = \"100ms\"; });");
    EVENTUALLY(same_string(shell("readlink /proc/%d/exe", domain_pid("app")),
                           text("%s/interpreter\n", live_place())));
}

SystemTest(storing, a_slow_spare_that_was_interrupted_is_finished_and_then_molt_rests)
{
    choose_kind(MODULE);
    put_version("src", 1, "");
    for (int i = 0; i < 600; i++)
        write_text(text("src/%d/%d", i % 20, i), "");
    launch_molt(
        (struct molt_plan){.config = text("apps = (%s);", app_config("")),
                           .launch.env = WORDS(text("LD_PRELOAD=%s", fixture("slow_disk.so")))});
    AWAIT_STATE("app", "running");
    const char *spare = text("%s/staging/spare", app_directory());
    EVENTUALLY(exists(spare));
    MUST("hold", "app", "--", "true");
    EVENTUALLY(same_string(shell("find %s -type f 2>&1 | wc -l", spare), "601\n"));
    await_rest(supervisor_pid());
}

SystemTest(storing, no_follower_runs_code_that_its_leader_changed_while_starting)
{
    write_script("src/work", "true");
    AUTO_BUFFER struct buffer followers = {0};
    for (int i = 0; i < 4; i++)
        buffer_format(&followers, ", { name = \"f%d\"; follows = \"lead\"; command = \"./work\"; }",
                      i);
    write_script("src/lead", text("chmod u+w work; echo 'exec sleep 2000' >>work; touch %s\n"
                                  "exec sleep 1000",
                                  sandbox_path("written")));
    start_molt("apps = ({ name = \"lead\"; source = \"src\"; command = \"./lead\"; "
               "health = { command = \"test -e %s\"; }; }%s);",
               sandbox_path("written"), followers.bytes);
    for (int i = 0; i < 4; i++)
        EVENTUALLY(contains(status_text(text("f%d", i), "last_error"), "work has changed"));
    CHECK(!count_processes("sleep 2000"));
}

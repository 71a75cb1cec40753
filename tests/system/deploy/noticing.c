/* Every usual way to deploy is seen, once, and only when it is whole. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file.h"
#include "tests/system/deploy/subject.h"

static size_t tries(void)
{
    return count_events("app", "trying");
}

TreeTest(noticing, half_a_deploy_leaves_the_old_version_serving)
{
    start_app("");
    struct load *load = load_app();
    struct buffer next = version_bytes(2, "");
    const char *path = text("src/%s", entry);
    remove_tree(path);
    EVENTUALLY(status_of("app", "source_ahead") && *status_text("app", "last_error"));
    size_t rejected = count_events("app", "rejected");
    write_bytes(path, next.bytes, 2000, 0755);
    EVENTUALLY(count_events("app", "rejected") > rejected);
    CHECK(served() == 1);
    write_bytes(path, next.bytes, next.length, 0755);
    await_version(2);
    finish_flawless_load(load);
}

AppTest(noticing, a_file_that_trickles_in_is_one_swap)
{
    start_app("");
    struct buffer next = version_bytes(2, "");
    AUTO_CLOSE int fd = open(text("src/%s", entry), O_WRONLY | O_TRUNC | O_CLOEXEC);
    CHECK(write_all(fd, next.bytes, 1000));
    await_source_ahead(text("%s is still being written", entry));
    THROUGHOUT(A_WHILE, tries() == 1);
    CHECK_CONTAINS(REFUSAL("reload", "app"), "still being written");
    CHECK(write_all(fd, next.bytes + 1000, next.length - 1000));
    close_at(&fd);
    await_version(2);
    CHECK(tries() == 2);
}

TreeTest(noticing, a_start_that_waits_for_a_writer_says_so)
{
    put_version("src", 1, "");
    AUTO_CLOSE int fd = open("src/out.txt", O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    start_molt("apps = (%s);", app_config(""));
    EVENTUALLY(count_events("app", "warning") == 1);
    close_at(&fd);
    AWAIT_STATE("app", "running");
}

TreeTest(noticing, a_change_during_the_snapshot_starts_it_again)
{
    start_app("");
    put_version("next", 2, "");
    write_text("next/a", "old");
    const char *copy = text("%s/staging/spare/big", app_directory());
    pid_t supervisor = supervisor_pid();
    shell("truncate -s 100M next/big; mv src old; mv next src");
    for (millis since = monotonic_now(); !exists(copy) && tries() == 1; pause_for(1))
        CHECK(monotonic_now() - since < PATIENCE);
    send_signal(supervisor, SIGSTOP);
    EVENTUALLY(contains(read_text(text("/proc/%d/status", supervisor)), "(stopped)"));
    struct stat status;
    bool in_time = stat(copy, &status) == 0 && status.st_size == 0;
    shell("echo new > src/a; rm src/big");
    send_signal(supervisor, SIGCONT);
    EVENTUALLY(same_string(read_text(text("%s/a", live_place())), "new\n"));
    CHECK(!in_time || tries() == 2);
}

AppTest(noticing, each_flip_of_a_link_is_one_swap)
{
    put_version("releases/1", 1, "");
    shell("ln -s releases/1 src");
    start_app("settle = \"1h\";");
    struct load *load = load_app();
    for (int version = 2; version <= 5; version++) {
        put_version(text("releases/%d", version), version, "");
        shell(version % 2 ? "ln -sfn releases/%d src" : "ln -s releases/%d new; mv -T new src",
              version);
        await_version(version);
        remove_tree(text("releases/%d", version - 1));
    }
    THROUGHOUT(A_WHILE, tries() == 5 && !*status_text("app", "source_ahead"));
    finish_flawless_load(load);
}

AppTest(noticing, a_source_that_is_removed_and_made_again_is_still_watched)
{
    start_app("");
    remove_tree("src");
    await_source_ahead("is missing");
    THROUGHOUT(A_WHILE, served() == 1);
    deploy_version(2, "");
    deploy_version(3, "");
}

TreeTest(noticing, tar_git_and_rsync_deploy)
{
    start_app("");
    put_version("next", 2, "");
    shell("tar -C next -c . | tar -C src -x");
    await_version(2);
    put_version("next", 3, "");
    shell("rsync -ac --delete next/ src/");
    await_version(3);
    put_version("next", 4, "");
    shell("cd next; git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a;"
          "cd ../src; git init -q; git fetch -q ../next; git reset -q --hard FETCH_HEAD");
    await_version(4);
    CHECK(!exists(text("%s/.git", live_place())));
}

AppTest(noticing, the_final_version_goes_live_after_the_queue_overflows)
{
    write_text("src/a.log", "");
    write_text("src/b.log", "");
    start_app("");
    long room = strtol(read_text("/proc/sys/fs/inotify/max_queued_events"), NULL, 10);
    if (room > 1000000)
        cr_skip_test("the queue is too long to fill");
    pid_t supervisor = supervisor_pid();
    send_signal(supervisor, SIGSTOP);
    for (long i = 0; i < room + 100; i++)
        chmod(i % 2 ? "src/a.log" : "src/b.log", 0644);
    put_version("src", 2, "");
    send_signal(supervisor, SIGCONT);
    await_version(2);
    deploy_version(3, "");
}

TreeTest(noticing, the_watch_limit_is_named_and_deploys_go_on)
{
    if (RUN("unshare", "-r", "true").status)
        cr_skip_test("needs user namespaces");
    put_version("src", 1, "");
    for (int i = 0; i < 30; i++)
        write_text(text("src/%d/file", i), "1");
    launch_molt((struct molt_plan){
        .config = text("apps = (%s);", app_config("")),
        .launch.wrapper =
            WORDS("unshare", "-r", "sh", "-ec",
                  "echo 15 > /proc/sys/user/max_inotify_watches; exec \"$@\"", "sh")});
    await_version(1);
    EVENTUALLY(contains(molt_output(), "max_user_watches"));
    write_text("src/7/file", "2");
    EVENTUALLY(same_string(read_text(text("%s/7/file", live_place())), "2"));
    deploy_version(2, "");
}

AppTest(noticing, the_same_bytes_are_no_deploy)
{
    start_app("");
    shell("cat src/* > /dev/null; touch src/*; touch -d 1970-01-02 src");
    put_version("src", 1, "");
    THROUGHOUT(A_WHILE, tries() == 1);
    EVENTUALLY(!*status_text("app", "source_ahead"));
}

SystemTest(noticing, a_missing_execute_bit_is_a_rejection_and_adding_it_a_retry)
{
    choose_kind(COMMAND);
    start_app("");
    put_version("next", 2, "");
    shell("chmod -x next/server; mv next/server src/");
    EVENTUALLY(count_events("app", "rejected") == 1);
    shell("touch src/server");
    THROUGHOUT(A_WHILE, tries() == 2);
    shell("chmod +x src/server");
    await_version(2);
}

SystemTest(noticing, an_app_that_writes_in_its_source_causes_no_reload_loop)
{
    write_script("src/run", "echo $$ > \"$MOLT_SOURCE/app.pid\"; exec sleep 1000");
    start_molt("apps = ({ name = \"app\"; source = \"src\"; command = \"./run\"; ready = \"200ms\";"
               "settle = \"50ms\"; });");
    EVENTUALLY(contains(molt_output(), "src/app.pid"));
    await_source_ahead("app.pid");
    size_t slowed = tries();
    CHECK(slowed <= 13);
    THROUGHOUT(2 * A_WHILE, tries() == slowed);
}

AppTest(noticing, molts_own_files_and_odd_ones_in_the_source_do_no_harm)
{
    put_version("src", 1, "");
    shell(
        "cd src; ln -s b a; ln -s a b; ln -s . self; mkfifo pipe; touch \"$(printf 'caf\\351')\"");
    AUTO_CLOSE int log = open("src/output.txt", O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    launch_molt((struct molt_plan){.config = text("apps = (%s);", app_config("")),
                                   .state = "src/state",
                                   .launch = {.out = log, .err = log}});
    await_version(1);
    deploy_version(2, "");
    THROUGHOUT(A_WHILE, tries() == 2);
    CHECK(count_entries(live_place()) == (kind == LONE_MODULE ? 1 : 5));
}

TreeTest(noticing, only_the_named_trigger_deploys_and_needs_no_quiet)
{
    start_app("watch = [\"go\"]; settle = \"1h\";");
    put_version("src", 2, "");
    THROUGHOUT(A_WHILE, tries() == 1);
    write_text("src/go", "");
    await_version(2);
}

AppTest(noticing, a_hold_file_keeps_a_deploy_back_until_it_goes)
{
    start_app("settle = \"1h\";");
    write_text("src/.molt-hold", "");
    put_version("src", 2, "");
    await_source_ahead(".molt-hold");
    THROUGHOUT(A_WHILE, tries() == 1);
    remove_tree("src/.molt-hold");
    await_version(2);
}

AppTest(noticing, molt_hold_deploys_once_and_only_if_its_command_succeeds)
{
    start_app("");
    put_version("2", 2, "");
    put_version("3", 3, "");
    CHECK(VERB("hold", "app", "--", "sh", "-c", "cp 2/* src/; exit 1").status != 0);
    THROUGHOUT(A_WHILE, tries() == 1);
    MUST("hold", "app", "--", "sh", "-c", "cp 2/* src/; sleep 0.3; cp 3/* src/");
    CHECK(served() == 3);
    THROUGHOUT(A_WHILE, tries() == 2);
    put_version("4", 4, "start=say:broken,exit:3");
    CHECK_CONTAINS(REFUSAL("hold", "app", "--", "sh", "-c", "cp 4/* src/"), "broken");
}

AppTest(noticing, a_stopped_or_unwatched_app_ignores_its_files)
{
    start_app("watch = false;");
    put_version("src", 2, "");
    THROUGHOUT(A_WHILE, served() == 1);
    MUST("reload", "app");
    CHECK(served() == 2);
    stop_molt();
    start_app("");
    MUST("stop", "app");
    put_version("src", 3, "");
    THROUGHOUT(A_WHILE, status_is("app", "state", "stopped"));
    MUST("start", "app");
    CHECK(served() == 3);
}

/* What an app writes is never moved or lost, and what is damaged never runs. */
#include <sys/stat.h>

#include "tests/unit/deploy/rig.h"

static const char *deploy_version(int version)
{
    write_text("src/version", text("%d", version));
    return deploy();
}

RigTest(writes, a_written_snapshot_runs_on_but_is_left_only_by_force_and_never_deleted)
{
    write_text("src/data", "old");
    const char *first = deploy_version(1), *second = deploy_version(2);
    tamper(second, "data", "precious");
    tamper(second, "added", "precious");
    cr_expect_eq(check(second, 3).verdict, STORE_DONE);
    cr_expect_str_eq(deploy(), second);

    write_text("src/version", "3");
    struct store_result refusal = take();
    cr_assert_eq(refusal.verdict, STORE_FAILED);
    for (const char *const *word = WORDS("data, added", "persist", "scratch", "reload --force");
         *word; word++)
        EXPECT_WORDS(refusal.message, *word);
    request.force = true;
    const char *third = deploy();
    cr_expect_str_eq(read_text(in_tree(third, "data")), "old");
    cr_expect_eq(check(first, 4).verdict, STORE_DAMAGED);

    prune_but(WORDS(third));
    prune_but(WORDS(third));
    cr_expect_str_eq(read_text(in_tree(second, "data")), "precious");
    cr_expect_not(exists(in_tree(first, "")), "it only shared the written file");
}

RigTest(writes, a_write_that_nobody_saw_keeps_one_tree)
{
    write_text("src/data", "old");
    const char *first = deploy_version(1);
    deploy_version(2);
    deploy_version(3);
    tamper(first, "data", "precious");
    prune_but(NULL);
    cr_expect_str_eq(shell("cat state/snapshots/*/data"), "precious");
}

RigTest(writes, python_caches_are_no_writes)
{
    const char *first = deploy_version(1);
    shell("cd %s; chmod u+w .; mkdir __pycache__; echo x > __pycache__/a.pyc", in_tree(first, ""));
    prune_but(WORDS(deploy_version(2)));
    cr_expect_not(exists(in_tree(first, "")));
}

RigTest(writes, a_damaged_snapshot_never_runs_and_is_set_aside_when_made_anew)
{
    write_script("src/run", "true");
    const char *id = deploy();
    tamper(id, "run", "#!");
    struct store_result result = check(id, 1);
    cr_assert_eq(result.verdict, STORE_DAMAGED);
    EXPECT_WORDS(result.message, "run has changed");
    cr_assert_str_eq(deploy(), id);
    cr_assert_eq(check(id, 1).verdict, STORE_DONE);
    prune_but(WORDS(id));
    cr_expect_str_eq(read_text(text("state/snapshots/%s.aside-1/run", id)), "#!");

    tamper(id, "run", "#!");
    cr_expect_str_eq(read_text(in_tree(deploy_version(2), "run")), read_text("src/run"));
    cr_expect_eq(check("0123456789ab", 1).verdict, STORE_DAMAGED);
}

RigTest(writes, persisted_paths_are_links_and_no_part_of_the_id)
{
    struct strings *persist = &request.settings->persist;
    strings_add(persist, "var/uploads/");
    strings_add(persist, "app.db");
    strings_push(persist, format("shared/=%s", sandbox_path("elsewhere/up")));
    const char *id = deploy();
    write_text(in_tree(id, "var/uploads/a"), "1");
    write_text(in_tree(id, "shared/b"), "2");
    shell("echo rows > %s; touch src/app.db-wal", in_tree(id, "app.db"));
    cr_expect(exists("src/var/uploads/a") && exists("elsewhere/up/b") && exists("src/app.db"));
    cr_expect_str_eq(deploy(), id);
    cr_expect_str_eq(read_text(in_tree(deploy_version(2), "app.db")), "rows\n");
}

static void expect_stranding_is_refused(const char *move, const char *data)
{
    shell("%s", move);
    struct store_result result = take();
    cr_assert_eq(result.verdict, STORE_FAILED, "%s", move);
    EXPECT_WORDS(result.message, data);
    request.force = true;
    deploy();
    request.force = false;
    deploy();
    write_text("src/up/a", "data");
}

RigTest(writes, a_deploy_that_would_strand_persisted_data_is_refused)
{
    strings_add(&request.settings->persist, "up/");
    deploy();
    write_text("src/up/a", "data");
    expect_stranding_is_refused("mv src old; mkdir -p src/up; touch src/up/other", "old/up");
    expect_stranding_is_refused("mv src 1; mkdir 2; ln -s 2 src", "1/up");
    expect_stranding_is_refused("mkdir 3; ln -sfn 3 src", "2/up");
    deploy();
    expect_stranding_is_refused("rm -r 3/up", "3/up is gone");
    shell("mkdir 4; ln -s ../3/up 4/up; ln -sfn 4 src");
    cr_expect_str_eq(read_text(in_tree(deploy(), "up/a")), "data");
}

RigTest(writes, scratch_is_a_writable_copy_that_goes_with_its_generation)
{
    for (const char *const *path = WORDS("cache/", "tmp", "run/app.pid"); *path; path++)
        strings_add(&request.settings->scratch, *path);
    write_text("src/cache/seed", "seed");
    const char *id = deploy_version(1);
    const char *place = request.current = check(id, 7).name;
    cr_assert_str_eq(place, text("%s-7", id));
    cr_expect(status_at(in_tree(place, "tmp")).st_mode & S_IWUSR);
    shell("cd %s; echo grown > cache/seed; touch tmp/a; echo 1 > run/app.pid", in_tree(place, ""));
    cr_expect_str_eq(check(id, 7).name, place);
    cr_expect_str_eq(read_text(in_tree(place, "cache/seed")), "grown\n");
    cr_expect_str_eq(read_text(in_tree(check(id, 8).name, "cache/seed")), "seed");

    prune_but(WORDS(check(deploy_version(2), 9).name));
    cr_expect_eq(count_entries("state/snapshots"), 2);
}

RigTest(writes, a_data_file_with_execute_bits_is_no_program)
{
    write_text("src/app.db", "old");
    shell("chmod -R 755 src");
    pause_for(50); /* so that the next snapshot need not read it */
    deploy_version(1);
    const char *id = deploy_version(2);
    tamper(id, "app.db", "precious");
    cr_expect_eq(check(id, 1).verdict, STORE_DONE);
    cr_expect_str_eq(read_text(in_tree(deploy(), "app.db")), "precious");
    write_text("src/version", "3");
    cr_expect_eq(take().verdict, STORE_FAILED);
}

RigTest(writes, damage_is_no_licence_to_leave_writes_behind)
{
    write_script("src/run", "true");
    write_text("src/queue", "old");
    const char *id = deploy_version(1);
    tamper(id, "upload", "precious");
    tamper(id, "queue", "");
    cr_expect_eq(check(id, 1).verdict, STORE_DONE);
    tamper(id, "run", "#!");
    cr_expect_eq(check(id, 1).verdict, STORE_DAMAGED);
    cr_expect_eq(take().verdict, STORE_FAILED);
    write_text("src/version", "2");
    cr_expect_eq(take().verdict, STORE_FAILED);
    cr_expect(exists(in_tree(id, "upload")));
    request.force = true;
    deploy();
}

RigTest(writes, a_recycle_stays_in_a_clone_that_holds_writes)
{
    strings_add(&request.settings->scratch, "tmp/");
    const char *id = deploy_version(1);
    const char *place = request.current = check(id, 1).name;
    tamper(place, "upload", "precious");
    cr_expect_str_eq(check(id, 2).name, place);
}

RigTest(writes, a_persisted_target_in_the_source_is_not_copied)
{
    strings_push(&request.settings->persist, format("up/=%s", sandbox_path("src/store")));
    strings_push(&request.settings->persist, format("db=%s", sandbox_path("src/real.db")));
    const char *id = deploy_version(1);
    shell("cd %s; echo 1 > up/a; echo 2 > db", in_tree(id, ""));
    shell("touch src/real.db-wal");
    cr_expect_str_eq(deploy(), id);
}

RigTest(writes, a_persisted_path_that_a_link_would_lead_into_the_snapshot_is_refused)
{
    shell("mkdir src/real; ln -s real src/alias");
    strings_add(&request.settings->persist, "alias/up/");
    EXPECT_WORDS(take().message, "src/real/up; name that");
    strings_add(&request.settings->persist, "real/up/");
    write_text(in_tree(deploy(), "alias/up/a"), "data");
    cr_expect(exists("src/real/up/a"));
}

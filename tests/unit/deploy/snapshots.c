#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervisor/loop/work.h"
#include "tests/unit/deploy/rig.h"

static ino_t inode(const char *place, const char *path)
{
    return status_at(in_tree(place, path)).st_ino;
}

RigTest(snapshots, a_copy_keeps_content_times_and_readers_but_no_write_or_set_id_bit)
{
    write_bytes("src/bin/run", "x", 1, 04750);
    write_bytes("src/empty", "", 0, 0600);
    write_text("src/caf\xe9", "not UTF-8");
    shell("cd src; mkfifo pipe; ln -s loop loop; ln -s . self; truncate -s 3M sparse;"
          "touch -d @-86400.5 bin/run; touch -d @1000 bin");
    const char *id = deploy();
    struct stat run = status_at(in_tree(id, "bin/run")), bin = status_at(in_tree(id, "bin"));
    cr_expect_eq(run.st_mode & 07777, 0550);
    cr_expect_eq(run.st_mtime, status_at("src/bin/run").st_mtime);
    cr_expect_neq(run.st_ino, status_at("src/bin/run").st_ino);
    cr_expect((bin.st_mode & 07777) == 0555 && bin.st_mtime == 1000);
    cr_expect_eq(status_at(in_tree(id, "empty")).st_mode & 07777, 0400);
    cr_expect_str_eq(read_text(in_tree(id, "caf\xe9")), "not UTF-8");
    cr_expect_str_eq(link_target(in_tree(id, "loop")), "loop");
    cr_expect_not(exists(in_tree(id, "pipe")));
    shell("cmp src/sparse %s", in_tree(id, "sparse"));
    cr_expect_eq(check(id, 1).verdict, STORE_DONE);
}

RigTest(snapshots, the_id_follows_content_and_modes_but_not_times)
{
    write_text("src/a", "1");
    const char *first = deploy();
    shell("touch -d 2001-01-01 src/a src; echo x > src/debug.log");
    cr_expect_str_eq(deploy(), first);
    shell("chmod +x src/a");
    cr_expect_str_neq(deploy(), first);
    shell("chmod -x src/a");
    cr_expect_str_eq(deploy(), first);
    shell("touch -r src/a time; printf 2 > src/a; touch -r time src/a");
    cr_expect_str_eq(read_text(in_tree(deploy(), "a")), "2");
    cr_expect_eq(count_entries("state/snapshots"), 3);
}

RigTest(snapshots, unchanged_files_are_shared_also_from_another_release_and_after_a_restore)
{
    write_text("src/same", "same");
    write_text("src/other", "1");
    const char *first = deploy();
    shell("cp -a src next; mv src old; mv next src; echo 2 > src/other");
    const char *second = deploy();
    cr_expect_eq(inode(first, "same"), inode(second, "same"));
    cr_expect_neq(inode(first, "other"), inode(second, "other"));

    shell("mv state backup; cp -a backup state; touch %s", in_tree(second, "other"));
    cr_expect_eq(check(first, 2).verdict, STORE_DONE);
    write_text("src/other", "3");
    cr_expect_eq(inode(deploy(), "same"), inode(second, "same"));
}

RigTest(snapshots, links_work_from_the_snapshot_and_none_is_read)
{
    write_text("outside", "secret");
    write_text("src/d/file", "1");
    shell("cd src; ln -s $PWD/d/file d/absolute; ln -s ../../outside d/out; ln -s ../src/d round;"
          "ln -s $PWD/app.log log; ln -s d/../d/file inside");
    const char *id = deploy();
    cr_expect_str_eq(link_target(in_tree(id, "d/absolute")), "file");
    cr_expect_str_eq(link_target(in_tree(id, "d/out")), sandbox_path("outside"));
    cr_expect_str_eq(link_target(in_tree(id, "round")), "d");
    cr_expect_str_eq(link_target(in_tree(id, "log")), sandbox_path("src/app.log"));
    cr_expect_str_eq(link_target(in_tree(id, "inside")), "d/../d/file");
}

RigTest(snapshots, scripts_get_the_snapshots_interpreter)
{
    write_script("src/venv/python", "echo $0 $1");
    const char *python = sandbox_path("src/venv/python");
    write_text("src/plain", text("#!%s -u\n", python));
    write_text("src/long", text("#!/bin/sh\n'''exec' \"%s\" \"$0\" \"$@\"\n' '''\n", python));
    shell("chmod +x src/plain src/long");
    for (int round = 0; round < 2; round++) {
        write_text("src/round", text("%d", round));
        const char *place = until_test_ends(store_path(store, deploy()));
        cr_expect_str_eq(shell("MOLT_SNAPSHOT=%s %s/plain", place, place),
                         text("%s/venv/python -u\n", place));
        cr_expect_str_eq(shell("MOLT_SNAPSHOT=%s %s/long", place, place),
                         text("%s/venv/python %s/long\n", place, place));
        cr_expect_null(check(request.current, 1).message);
    }
}

RigTest(snapshots, a_lone_module_comes_with_the_libraries_it_needs_and_nothing_else)
{
    make_lone("m.so");
    EXPECT_WORDS(take().message, "src/m.so: No such file");
    copy_file(fixture("needy.so"), "src/m.so");
    put_fixture("helper.so", "elsewhere/libhelper.so.1", 1, "");
    write_text("src/unrelated", "");
    shell("ln -s ../elsewhere/libhelper.so.1 src/libhelper.so");
    const char *id = deploy();
    cr_expect_eq(count_entries(in_tree(id, "")), 2);
    cr_expect(S_ISREG(status_at(in_tree(id, "libhelper.so")).st_mode));
    write_text("src/unrelated", "changed");
    cr_expect_str_eq(deploy(), id);
    put_fixture("helper.so", "elsewhere/libhelper.so.1", 2, "");
    cr_expect_eq(inode(deploy(), "m.so"), inode(id, "m.so"));
    cr_expect_str_neq(request.current, id);
}

RigTest(snapshots, a_file_that_is_being_written_is_named_and_never_copied)
{
    for (const char *const *name = WORDS("half", ".half.a1B2cD"); *name; name++) {
        AUTO_CLOSE int writer = creat(text("src/%s", *name), 0644);
        request.patient = true;
        struct store_result result = take();
        cr_assert_eq(result.verdict, STORE_UNSETTLED);
        cr_assert_str_eq(result.file, *name);
    }
    AUTO_CLOSE int writer = creat("src/half", 0644);
    request.patient = false;
    EXPECT_WORDS(take().message, "half in the source is still being written");
    cr_assert_eq(count_entries("state/snapshots"), 0);
}

static void change_at_random(unsigned *seed)
{
    const char *path = text("src/r/%d/%d", rand_r(seed) % 3, rand_r(seed) % 3);
    switch (rand_r(seed) % 5) {
    case 0:
        remove_tree(text("src/r/%d", rand_r(seed) % 3));
        break;
    case 1:
        remove_tree(path);
        write_text(text("%s/deep", path), text("%d", rand_r(seed)));
        break;
    case 2:
        shell("rm -rf %s; mkdir -p $(dirname %s); ln -s %d %s", path, path, rand_r(seed), path);
        break;
    default:
        remove_tree(path);
        write_bytes(path, seed, sizeof *seed, rand_r(seed) % 2 ? 0755 : 0640);
    }
}

static const char *describe(const char *tree)
{
    return shell("cd %s; find . -printf '%%p %%y %%l %%M\\n' | tr -d w- | sort; find . -type f | "
                 "sort | xargs cat | cksum",
                 tree);
}

RigTest(snapshots, a_large_tree_patched_from_spares_and_pruned_trees_always_equals_its_source)
{
    for (int i = 0; i < 600; i++)
        write_text(text("src/%d/%d", i % 20, i), "content");
    unsigned seed = 7;
    for (int round = 0; round < 15; round++) {
        for (int i = 0; i < 4; i++)
            change_at_random(&seed);
        const char *before = request.current, *id = deploy();
        cr_assert_str_eq(describe(in_tree(id, "")), describe("src"), "round %d", round);
        cr_assert_str_eq(shell("find %s ! -type l -perm /222", in_tree(id, "")), "");
        cr_assert(!before || inode(before, "7/7") == inode(id, "7/7"));
        prune_but(WORDS(id, before));
        /* Time for the spare to be prepared, or not. */
        spin(round % 3 ? 150 : 0);
        SPIN_UNTIL(!work_pending());
        cr_assert_leq(count_entries("state/snapshots"), 2);
    }
}

static void ignore_result(void *context, const struct store_result *result)
{
    *(const char **)context = text("%s", result->name);
}

RigTest(snapshots, a_prune_spares_what_is_still_being_made_and_clears_leftovers)
{
    write_text("state/staging/trash/d/half-deleted", "");
    write_text("state/staging/spare/d/half-copied", "");
    write_text("state/manifests/0123456789ab", "");
    write_text("src/a", "1");
    const char *id = NULL;
    store_take(store, &request, ignore_result, &id);
    prune_but(NULL);
    cr_assert_eq(count_entries(in_tree(id, "")), 1);
    cr_assert_eq(count_entries("state/manifests"), 1);
    cr_assert_eq(count_entries("state/staging"), 0);
}

RigTest(snapshots, a_failure_has_a_cause_only_if_the_system_refused)
{
    remove_tree("src");
    struct store_result result = take();
    cr_assert(result.verdict == STORE_FAILED && result.cause == ENOENT);
    make_directory("src");
    strings_add(&request.settings->persist, ".");
    result = take();
    EXPECT_WORDS(result.message, "cannot name the whole source");
    cr_assert_eq(result.cause, 0);
}

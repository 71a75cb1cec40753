/* Under root, a source gains its owner nothing. */
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "supervisor/source/owner.h"
#include "tests/unit/deploy/rig.h"

static void hand_source_over(void)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    write_text("vault/secret", "secret");
    cr_assert_eq(chmod("vault", 0700), 0);
    give_to("nobody", "src");
    request.uid = getpwnam("nobody")->pw_uid;
    request.gid = getpwnam("nobody")->pw_gid;
}

static const char *owner(void)
{
    uid_t uid;
    struct failure failure = {0};
    return source_owner(request.settings, &uid, &failure) ? text("%u", uid)
                                                          : until_test_ends(failure.text);
}

RigTest(owners, an_app_runs_as_the_one_user_who_controls_its_source)
{
    hand_source_over();
    cr_expect_str_eq(owner(), text("%u", request.uid));
    shell("chmod o+w src");
    EXPECT_WORDS(owner(), "other users can write");
    shell("chmod o-w src; mkdir src/inner");
    replace_string(&request.settings->source, sandbox_path("src/inner"));
    cr_expect_str_eq(owner(), text("%u", request.uid));
    shell("chown 1 src/inner");
    EXPECT_WORDS(owner(), "both control");
    shell("chown -R 0:0 src");
    cr_expect_str_eq(owner(), "0");
}

RigTest(owners, links_lead_root_nowhere_that_their_owner_cannot_go)
{
    hand_source_over();
    strings_add(&request.settings->persist, "up/made/");
    shell("mkdir open; ln -s ../open src/up");
    EXPECT_WORDS(take().message, "Permission denied");
    cr_expect_not(exists("open/made"));
    strings_free(&request.settings->persist);

    shell("mkdir vault/inner; ln -s ../vault/inner src/current; ln -s ../vault/secret src/m.so");
    replace_string(&request.settings->source, sandbox_path("src/current"));
    EXPECT_WORDS(take().message, "Permission denied");
    replace_string(&request.settings->source, sandbox_path("src"));
    make_lone("m.so");
    EXPECT_WORDS(take().message, "Permission denied");
    shell("chmod 755 vault; chmod 600 vault/secret");
    EXPECT_WORDS(take().message, "Permission denied");
    shell("chmod 644 vault/secret");
    cr_expect_str_eq(read_text(in_tree(deploy(), "m.so")), "secret");
}

RigTest(owners, what_the_owner_could_not_read_stays_so_in_snapshots_and_scratch)
{
    write_text("src/tmp/own", "");
    hand_source_over();
    shell("cp -a vault src/tmp/");
    strings_add(&request.settings->scratch, "tmp/");
    strings_add(&request.settings->persist, "up/");
    const char *place = check(deploy(), 1).name;
    struct stat vault = status_at(in_tree(place, "tmp/vault"));
    cr_expect(vault.st_uid == 0 && (vault.st_mode & 0777) == 0500);
    cr_expect_eq(status_at(in_tree(place, "tmp/own")).st_uid, request.uid);
    cr_expect_eq(status_at("src/up").st_uid, request.uid);
    request.uid = 0;
    EXPECT_WORDS(take().message, "controls the source");
}

static uid_t owner_in_clone(const char *path)
{
    request.current = NULL;
    return status_at(in_tree(check(deploy(), 1).name, path)).st_uid;
}

RigTest(owners, scratch_gives_away_no_secret_that_a_user_could_have_moved_there)
{
    hand_source_over();
    strings_add(&request.settings->scratch, "tmp/");
    shell("mkdir -m 755 src/tmp; install -m 600 vault/secret src/tmp/");
    cr_expect_eq(owner_in_clone("tmp/secret"), 0);

    replace_string(&request.settings->user, "nobody");
    shell("mkdir roots; mv src/tmp roots/; ln -s ../roots src/current");
    replace_string(&request.settings->source, sandbox_path("src/current"));
    cr_expect_eq(owner_in_clone("tmp/secret"), 0);

    replace_string(&request.settings->source, sandbox_path("roots"));
    cr_expect_eq(owner_in_clone("tmp/secret"), request.uid, "root alone put it there");
}

RigTest(owners, access_lists_are_kept_without_their_write_bits)
{
    /* user::rw-, user:1:rw-, group::---, mask::rw-, other::--- */
    static const char acl[] = "\2\0\0\0\1\0\6\0\377\377\377\377\2\0\6\0\1\0\0\0\4\0\0\0\377\377\377"
                              "\377\20\0\6\0\377\377\377\377\40\0\0\0\377\377\377\377";
    const char *name = "system.posix_acl_access";
    write_text("src/a", "1");
    shell("chmod 660 src/a");
    const char *plain = deploy();
    if (setxattr("src/a", name, acl, sizeof acl - 1, 0) < 0)
        cr_skip_test("no ACLs here");
    const char *copy = in_tree(deploy(), "a");
    cr_expect_str_neq(request.current, plain);
    cr_expect_eq(getxattr(copy, name, NULL, 0), sizeof acl - 1);
    cr_expect_eq(status_at(copy).st_mode & 0777, 0440);
}

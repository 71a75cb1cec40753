#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include "plugins/fleet/release/archive.h"
#include "plugins/fleet/release/release.h"
#include "plugins/fleet/release/source.h"
#include "plugins/fleet/release/tree.h"
#include "tests/support/harness.h"

TestSuite(archives, .init = sandbox_open, .fini = sandbox_close);

static struct strings spared, allowed, stale;
static char *error;

static int directory_at(const char *path)
{
    make_directory(path);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool pack(void)
{
    AUTO_CLOSE int tree = directory_at("tree");
    AUTO_CLOSE int archive = open("archive", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return archive_pack(tree, "/srv/app", (struct archive_rules){&spared, &allowed}, archive,
                        &error);
}

static bool unpack_into(const char *path)
{
    remove_tree(path);
    AUTO_CLOSE int staging = directory_at(path);
    AUTO_CLOSE int archive = open("archive", O_RDONLY | O_CLOEXEC);
    return archive_unpack(archive, (struct archive_rules){&spared, &allowed}, staging, staging,
                          &error);
}

static bool update_from(const char *path)
{
    cr_assert(pack() && unpack_into(path), "%s", error);
    AUTO_CLOSE int staging = directory_at(path);
    AUTO_CLOSE int source = source_open(sandbox_path("source"), &error);
    paths_sort(&stale);
    return source_update(&(struct source_update){source, staging, &spared, &stale}, &error);
}

static const char *listing(const char *path)
{
    return shell("cd %s; find . -mindepth 1 -printf '%%p %%y %%m %%l\\n' | sort; "
                 "find . -type f | sort | xargs -rd '\\n' cksum",
                 path);
}

static void make_varied_tree(void)
{
    write_script("tree/bin/run", "true");
    write_text("tree/empty", "");
    write_text("tree/caf\xe9 \xc3\xa9", "not UTF-8");
    write_text(text("tree/%0200d/%0200d", 1, 2), "far");
    shell(
        "head -c 300000 /dev/urandom >tree/large; mkdir tree/hollow; ln -s ../large tree/bin/link;"
        "ln -s %0200d/%0200d tree/long; chmod -R go-w tree; chmod 640 tree/empty",
        1, 2);
}

Test(archives, a_tree_comes_back_as_it_was_and_packs_to_the_same_bytes)
{
    make_varied_tree();
    const char *writable = listing("tree");
    shell("touch -d @1000000000 tree/large; chmod -R a-w tree");
    cr_assert(pack() && unpack_into("staging"), "%s", error);
    cr_assert_str_eq(listing("staging"), writable);
    cr_assert_str_eq(shell("stat -c %%Y staging/large"), "1000000000\n");
    const char *sum = shell("cksum archive");
    cr_assert(pack() && same_string(shell("cksum archive"), sum));
}

Test(archives, any_cut_or_change_fails_the_hash_and_a_cut_never_unpacks_as_whole)
{
    make_varied_tree();
    cr_assert(pack());
    struct fleet_release release = {0};
    AUTO_CLOSE int archive = open("archive", O_RDWR | O_CLOEXEC);
    cr_assert(release_measure(&release, archive, &error) &&
              release_matches(&release, archive, &error));
    cr_assert(contains(shell("b2sum -l 256 archive"), release.hash));
    cr_assert(pwrite(archive, "XXXX", 4, 5000) == 4);
    cr_assert(!release_matches(&release, archive, &error) && contains(error, "altered"));
    cr_assert(ftruncate(archive, release.size / 2) == 0);
    cr_assert(!release_matches(&release, archive, &error) && contains(error, "truncated"));
    cr_assert(!unpack_into("staging") && contains(error, "cannot be read"));
}

struct member {
    const char *path;
    mode_t type; /* 0 for a hard link */
    const char *target;
};

static void write_archive(const struct member *members)
{
    struct archive *writer = archive_write_new();
    archive_write_set_format_gnutar(writer);
    archive_write_add_filter_zstd(writer);
    cr_assert(archive_write_open_filename(writer, "archive") == ARCHIVE_OK);
    for (; members->path; members++) {
        struct archive_entry *header = archive_entry_new();
        archive_entry_copy_pathname(header, members->path);
        archive_entry_set_mode(header, (members->type ? members->type : S_IFREG) | 06777);
        (members->type ? archive_entry_copy_symlink : archive_entry_copy_hardlink)(header,
                                                                                   members->target);
        cr_assert(archive_write_header(writer, header) == ARCHIVE_OK);
        archive_entry_free(header);
    }
    archive_write_free(writer);
}

Test(archives, nothing_that_leads_outside_is_unpacked)
{
    make_directory("outside");
    strings_add(&allowed, sandbox_path("outside"));
    const char *outside = sandbox_path("outside");
    const struct {
        struct member members[4];
        const char *message;
    } cases[] = {
        {{{"../outside/x", S_IFREG, NULL}}, "leads outside"},
        {{{"a", S_IFDIR, NULL}, {"a/../../outside/x", S_IFREG, NULL}}, "leads outside"},
        {{{text("%s/x", outside), S_IFREG, NULL}}, "leads outside"},
        {{{"./uploads/x", S_IFREG, NULL}}, "plain form"},
        {{{"up", S_IFLNK, ".."}}, "leads outside"},
        {{{"a", S_IFDIR, NULL}, {"a/up", S_IFLNK, "../../outside"}}, "leads outside"},
        {{{"a", S_IFDIR, NULL}, {"a/top", S_IFLNK, ".."}, {"up", S_IFLNK, "a/top/.."}}, "or could"},
        {{{"near", S_IFLNK, text("%s-not", outside)}}, "allow_links"},
        {{{"past", S_IFLNK, text("%s/..", outside)}}, "leads outside"},
        {{{"door", S_IFLNK, outside}, {"door/x", S_IFREG, NULL}}, "through a link"},
        {{{"door", S_IFLNK, text("%s/x", outside)}, {"door", S_IFREG, NULL}}, "File exists"},
        {{{"hard", 0, "../archive"}}, "is not a file"},
        {{{"pipe", S_IFIFO, NULL}}, "is not a file"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_archive(cases[i].members);
        cr_assert(!unpack_into("staging") && contains(error, cases[i].message), "%zu: %s", i,
                  error);
        cr_assert(count_entries("outside") == 0);
    }
    write_archive((struct member[]){{"set-id", S_IFREG, NULL}, {0}});
    cr_assert(unpack_into("staging"));
    cr_assert_str_eq(shell("stat -c %%a staging/set-id"), "755\n");
}

Test(archives, spared_paths_are_left_out_at_both_ends_and_links_to_them_become_relative)
{
    write_text("tree/uploads/photo", "");
    write_text("tree/uploads-page", "");
    write_text("tree/cache/page", "");
    shell("mkdir tree/public; ln -s /srv/app/uploads tree/public/up");
    strings_add(&spared, "uploads");
    cr_assert(pack());
    replace_string(&spared.items[0], "cache");
    cr_assert(unpack_into("staging"));
    cr_assert_str_eq(shell("ls staging; readlink staging/public/up"),
                     "public\nuploads-page\n../uploads\n");
    shell("ln -s /srv/other tree/away");
    cr_assert(!pack() && contains(error, "the link away leads outside"));
}

static void check_update(const char *staging)
{
    make_varied_tree();
    make_directory("outside");
    write_text("source/bin", "a file, where a directory is wanted");
    write_text("source/large/stale", "the reverse");
    write_text("source/gone/stale", "");
    shell("ln -s ../outside source/hollow; ln -s ../outside source/moved; touch outside/stale");
    strings_add(&stale, "moved/stale");
    AUTO_CLOSE int source = directory_at("source");
    cr_assert(tree_list(source, &stale, &error));
    cr_assert(update_from(staging), "%s", error);
    cr_assert_str_eq(listing("source"), listing("tree"));
    cr_assert_str_eq(shell("ls outside"), "stale\n");
}

Test(archives, an_update_makes_the_source_equal_and_leaves_unchanged_files_alone)
{
    check_update("staging");
    strings_free(&stale);
    const char *inode = shell("stat -c %%i source/large");
    write_script("tree/bin/run", "exit");
    shell("chmod go-w tree/bin/run");
    cr_assert(update_from("staging"));
    cr_assert_str_eq(listing("source"), listing("tree"));
    cr_assert_str_eq(shell("stat -c %%i source/large"), inode);
}

Test(archives, an_update_copies_from_another_file_system)
{
    char other[] = "/dev/shm/molt-XXXXXX";
    if (!mkdtemp(other))
        cr_skip_test("there is no /dev/shm");
    check_update(other);
    remove_tree(other);
}

Test(archives, an_update_never_cuts_the_way_to_a_persisted_path)
{
    write_text("disk/data/file", "kept");
    write_text("tree/page", "");
    shell("mkdir source; ln -s ../disk source/var");
    strings_add(&spared, "var/data");
    strings_add(&stale, "var");
    cr_assert(update_from("staging") && exists("source/var/data/file"));

    make_directory("tree/var");
    write_text("tree/a", "");
    cr_assert(!update_from("staging") && contains(error, "leads to a persisted path"));
    cr_assert(exists("source/var/data/file") && !exists("source/a"));
}

Test(archives, root_follows_a_users_link_only_to_that_users_directory)
{
    skip_unless_root();
    shell("mkdir roots theirs; chown nobody theirs; ln -s roots bad; ln -s theirs good;"
          "chown -h nobody bad good; ln -s bad behind");
    AUTO_CLOSE int good = source_open(sandbox_path("good"), &error);
    struct stat reached;
    cr_assert(good >= 0 && fstat(good, &reached) == 0 && reached.st_uid != 0);
    cr_assert(source_open(sandbox_path("behind"), &error) < 0 && contains(error, "not theirs"));
}

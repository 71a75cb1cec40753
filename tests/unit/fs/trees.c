#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/file.h"
#include "fs/tree.h"
#include "tests/support/harness.h"

TestSuite(trees, .init = sandbox_open, .fini = sandbox_close);

/* The errno with which it is refused, or 0. */
static int refusal(int fd)
{
    int cause = fd < 0 ? errno : 0;
    close_at(&fd);
    return cause;
}

Test(trees, nothing_is_opened_outside_the_root_or_through_a_link_unasked)
{
    write_text("root/a/file", "in");
    write_text("secret", "out");
    shell("cd root; ln -s a inner; ln -s ../secret outer; ln -s file a/alias");
    AUTO_CLOSE int root = open("root", DIRECTORY_FLAGS);
    cr_expect_eq(refusal(open_file(root, "a/file")), 0);
    cr_expect_eq(refusal(open_file(root, "a/alias")), ELOOP);
    cr_expect_eq(refusal(open_file(root, "inner/file")), ELOOP);
    cr_expect_eq(refusal(open_file(root, "../secret")), EXDEV);
    cr_expect_eq(refusal(open_file(root, sandbox_path("secret"))), EXDEV);
    cr_expect_eq(refusal(open_directory(root, "inner")), ENOTDIR);
    cr_expect_eq(refusal(open_parent(root, "inner/file")), ENOTDIR);
    cr_expect_eq(refusal(open_parent(root, "a/missing")), 0);
    cr_expect_eq(refusal(open_beneath(root, "inner/alias", O_RDONLY)), 0);
    cr_expect_eq(refusal(open_beneath(root, "outer", O_RDONLY)), EXDEV);
}

Test(trees, a_path_longer_than_the_kernel_takes_is_opened_and_deleted)
{
    const char *name = text("%0200d", 0), *path = name;
    cr_assert(mkdir(name, 0700) == 0);
    while (strlen(path) < (size_t)3 * PATH_MAX) {
        AUTO_CLOSE int deepest = open_directory(AT_FDCWD, path);
        cr_assert(mkdirat(deepest, name, 0700) == 0, "at %zu bytes", strlen(path));
        path = text("%s/%s", path, name);
    }
    cr_assert(delete_tree(AT_FDCWD, name) && !exists(name));
}

Test(trees, a_directory_is_listed_whole_and_in_order_or_only_in_part)
{
    shell("mkdir many; cd many; seq -f %%0100g 1000 | xargs touch");
    AUTO_STRINGS struct strings names = {0};
    cr_assert(list_directory("many", &names) && names.count == 1000);
    for (size_t i = 0; i < names.count; i++)
        cr_assert_str_eq(names.items[i], text("%0100zu", i + 1));
    AUTO_CLOSE int fd = open_directory(AT_FDCWD, "many");
    AUTO_CHILDREN struct children some = {.only_some = true};
    cr_assert(children_read(fd, &some) && some.count > 0 && some.count < 1000);
    cr_assert(!list_directory("missing", &names) && errno == ENOENT);
}

Test(trees, a_read_only_tree_is_moved_and_deleted_but_not_what_it_links_to)
{
    write_text("tree/a/file", "");
    write_text("kept/file", "");
    shell("ln -s $PWD/kept tree/a/link; chmod 555 tree/a tree");
    cr_assert(move_tree("tree", "kept/moved"));
    cr_assert(delete_tree(AT_FDCWD, "kept/moved") && !exists("kept/moved") && exists("kept/file"));
    cr_assert(delete_tree(AT_FDCWD, "kept/moved"));
}

Test(trees, files_are_replaced_read_and_copied_up_to_a_limit)
{
    cr_assert(make_directories("a/b", 0711) && replace_file("a/b/file", "12345", 5, true));
    cr_assert_eq(count_entries("a/b"), 1);
    AUTO_BUFFER struct buffer content = {0};
    cr_assert(read_file(AT_FDCWD, "a/b/file", 5, &content) && same_string(content.bytes, "12345"));
    cr_assert(!read_file(AT_FDCWD, "a/b/file", 4, &content) && errno == EFBIG);
    AUTO_CLOSE int from = open_file(AT_FDCWD, "a/b/file");
    AUTO_CLOSE int to = open("copy", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    cr_assert(copy_content(from, to, 3) && copy_content(from, to, 100));
    cr_assert_str_eq(read_text("copy"), "12312345");
}

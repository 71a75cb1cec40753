#include "fs/path.h"
#include "tests/support/harness.h"

TestSuite(paths, .init = sandbox_open, .fini = sandbox_close);

#define EXPECT_PATH(made, wanted) cr_expect_str_eq(until_test_ends(made), wanted)

Test(paths, are_joined_without_dots_or_doubled_slashes)
{
    EXPECT_PATH(path_from("/a/", "./b//c/"), "/a/b/c");
    EXPECT_PATH(path_from("/a", "/b/../c"), "/b/../c");
    EXPECT_PATH(path_from(".", ""), ".");
    EXPECT_PATH(path_join("", "a"), "a");
    EXPECT_PATH(path_join("/", "a"), "/a");
    EXPECT_PATH(glob_from("/a[1]", "*.conf"), "/a\\[1]/*.conf");
}

Test(paths, are_taken_apart_only_at_slashes)
{
    EXPECT_PATH(path_directory("/a"), "/");
    EXPECT_PATH(path_directory("a"), ".");
    cr_expect_str_eq(path_name("a/b"), "b");
    cr_expect_str_eq(path_below("/a/b", "/a"), "b");
    cr_expect_str_eq(path_below("/a", "/a"), "");
    cr_expect_null(path_below("/ab", "/a"));
    cr_expect_eq(path_depth("a/b/c"), 2);
}

Test(paths, are_collapsed_and_related_without_the_disk)
{
    EXPECT_PATH(path_collapsed("/a/b", "../../../c/./d/.."), "/c");
    EXPECT_PATH(path_collapsed("/a", ".."), "/");
    EXPECT_PATH(path_between("a/b/link", "a/c"), "../c");
    EXPECT_PATH(path_between("ab/link", "a/c"), "../a/c");
    EXPECT_PATH(path_between("link", ""), ".");
}

#include <errno.h>

#include "fs/links.h"
#include "fs/route.h"
#include "tests/support/harness.h"

TestSuite(routes, .init = sandbox_open, .fini = sandbox_close);

static void note_name(void *names, const struct route *route, const char *name,
                      const struct stat *found, bool last)
{
    (void)route;
    buffer_format(names, "%s%s%s", name, found ? "" : "?", last ? "." : " ");
}

Test(routes, the_visitor_meets_every_name_behind_links_too)
{
    write_text("real/file", "");
    shell("ln -s real link; ln -s loop loop");
    AUTO_BUFFER struct buffer names = {0};
    AUTO_ROUTE struct route route = {0};
    cr_assert(route_enter(&route, sandbox_path(".")));
    route.visit = note_name;
    route.context = &names;
    cr_assert(route_follow(&route, "link/file"));
    cr_assert_str_eq(until_test_ends(route_end(&route)), sandbox_path("real/file"));
    cr_assert(!route_follow(&route, "no/more") && errno == ENOENT);
    cr_assert_str_eq(route.missing, "no/more");
    cr_assert_str_eq(names.bytes, "link real file.no? ");
    cr_assert(!route_follow(&route, "../loop") && errno == ELOOP);
}

Test(routes, root_takes_no_step_that_a_user_on_the_way_could_not)
{
    skip_unless_root();
    sandbox_share();
    write_text("closed/file", "");
    write_text("open/secret", "");
    shell("chmod 700 closed; chmod 755 open; chmod 600 open/secret; mkdir theirs;"
          "ln -s ../closed ../open theirs; chown nobody theirs");
    AUTO_ROUTE struct route route = {0};
    cr_assert(!route_follow(&route, sandbox_path("theirs/closed/file")) && errno == EACCES);
    route_free(&route);
    cr_assert(route_follow(&route, sandbox_path("theirs/open/secret")));
    cr_assert(route_open(&route) < 0 && errno == EACCES);
}

/* Why it is refused, or NULL. */
static const char *refusal(const char *path)
{
    struct stat status;
    char *error = NULL;
    AUTO_CLOSE int fd = open_guarded(path, &status, &error);
    cr_assert((fd < 0) == (error != NULL));
    return error ? until_test_ends(error) : NULL;
}

Test(routes, a_guarded_path_means_what_it_does_to_the_kernel)
{
    write_text("a/file", "");
    cr_expect_null(refusal("a/../a/./file"));
    cr_expect_null(refusal(sandbox_path("a/")));
    cr_expect(contains(refusal("a/file/"), "Not a directory"));
    shell("ln -s a/file plain; ln -s a/file/ slashed; ln -s a/ directory");
    cr_expect_null(refusal("plain"));
    cr_expect_null(refusal("directory/file"));
    cr_expect(contains(refusal("plain/"), "Not a directory"));
    cr_expect(contains(refusal("slashed"), "Not a directory"));
    cr_expect(contains(refusal("a/none"), "No such file"));
}

Test(routes, a_users_link_leads_root_only_to_what_is_that_users)
{
    skip_unless_root();
    shell("touch roots theirs; ln -s roots bad; ln -s theirs good; ln -s bad behind;"
          "ln -s good second; mkdir home; ln -s ../roots home/by_root;"
          "chown -h nobody theirs bad good home; chown -h daemon second");
    cr_expect_null(refusal("good"));
    cr_expect_null(refusal("home/by_root"));
    cr_expect(contains(refusal("bad"), "not theirs"));
    cr_expect(contains(refusal("behind"), "not theirs"));
    cr_expect(contains(refusal("second"), "not theirs"));
}

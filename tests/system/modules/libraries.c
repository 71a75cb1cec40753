#include "tests/system/modules/puppets.h"

static void link_needy(const char *directory, const char *options)
{
    put_fixture("helper.so", text("%s/libhelper.so", directory), 1, "");
    shell("cc -shared -fPIC -I'%1$s/runner/include' -o app/m.so "
          "'%1$s/tests/fixtures/modules/needy.c' -L%2$s -lhelper %3$s",
          SOURCE_DIRECTORY, directory, options);
}

/* A deploy of the library alone goes live, and what runs is the copy. */
static void check_sibling(const char *directory, const char *options, const char *sharing)
{
    link_needy(directory, options);
    START_APPS(text("name = \"m\"; module = \"app/m.so\"; sharing = \"%s\";", sharing));
    CHECK(call_number("m", "version") == 1);
    CHECK(!contains(read_text(text("/proc/%d/maps", domain_pid("m"))), sandbox_path("app/")));
    put_fixture("helper.so", text("%s/libhelper.so", directory), 2, "");
    EVENTUALLY(status_number("m", "generation") == 2);
    CHECK(call_number("m", "version") == 2);
    stop_molt();
    remove_tree("state");
}

static void check_in_each_mode(const char *directory, const char *options)
{
    check_sibling(directory, options, "none");
    check_sibling(directory, options, "host");
    check_sibling(directory, options, "all");
}

SystemTest(libraries, a_sibling_needs_no_path)
{
    check_in_each_mode("app", "");
}

SystemTest(libraries, a_sibling_by_origin_comes_from_the_snapshot)
{
    check_in_each_mode("app/lib", "-Wl,-rpath,'$ORIGIN/lib'");
}

SystemTest(libraries, a_sibling_by_absolute_runpath_comes_from_the_snapshot)
{
    check_in_each_mode("app/lib", "-Wl,--enable-new-dtags,-rpath,\"$PWD/app/lib\"");
}

SystemTest(libraries, a_sibling_by_absolute_rpath_comes_from_the_snapshot)
{
    check_in_each_mode("app/lib", "-Wl,--disable-new-dtags,-rpath,\"$PWD/app/lib\"");
}

SystemTest(libraries, the_snapshot_comes_before_the_data_directory_before_probe_path)
{
    copy_file(fixture("needy.so"), "app/m.so");
    start_molt("apps = ({ name = \"m\"; module = \"app/m.so\"; probe_path = \"probe\"; });");
    const char *error = VERB("reload", "m").err;
    CHECK_CONTAINS(error, "missing library libhelper.so");
    CHECK_CONTAINS(error, text("%s, %s", sandbox_path("state/data/m"), sandbox_path("probe")));
    static const char *const places[] = {"probe", "state/data/m", "app"};
    for (int i = 0; i < 3; i++) {
        put_fixture("helper.so", text("%s/libhelper.so", places[i]), i + 1, "");
        MUST("reload", "m");
        CHECK(call_number("m", "version") == i + 1);
    }
}

SystemTest(libraries, a_module_may_bring_any_json_library_or_be_old_or_in_cplusplus)
{
    START_APPS(text("name = \"c\"; module = \"%s\";", fixture("jsonc.so")),
               text("name = \"old\"; module = \"%s\";", fixture("first.so")),
               text("name = \"p\"; module = \"%s\"; sharing = \"host\";", fixture("plusplus.so")));
    CHECK_CONTAINS(call_app("c", "twice", "{\"a\":1}").line, "[{\"a\":1},{\"a\":1}]");
    CHECK(call_number("old", "started") == 1);
    CHECK_CONTAINS(call_app("p", "throw", "7").line, "caught 7");
}

SystemTest(libraries, shipped_settings_give_first_values_and_directories)
{
    put_fixture("helper.so", "elsewhere/libhelper.so", 5, "");
    copy_file(fixture("needy.so"), "app/m.so");
    write_text("app/m.so.conf",
               text("data = { a = 1; b = 1; }; probe_path = \"%s\";", sandbox_path("elsewhere")));
    START_APPS("name = \"m\"; module = \"app/m.so\"; data = { b = 2; };");
    CHECK(call_number("m", "version") == 5);
    kill_supervisor();
    CHECK(json_equal(json_parsed(MUST("data", "m")), json_parsed("{\"a\":1,\"b\":2}")));

    write_text("app/m.so.conf", "data = { a = 3; };\nuser = \"root\";");
    EVENTUALLY(contains(status_text("m", "last_error"), "m.so.conf:2: user cannot ship"));
    cr_assert_str_eq(MUST("data", "m", "a"), "1\n");
}

SystemTest(libraries, shipped_settings_are_not_read_through_a_link_out_of_the_source)
{
    put_module("app/m.so", 1, "");
    write_text("private.conf", "data = { secret = 1; };");
    shell("ln -s \"$PWD/private.conf\" app/m.so.conf");
    start_molt("apps = ({ name = \"m\"; source = \"app\"; module = \"m.so\"; });");
    CHECK_CONTAINS(VERB("reload", "m").err, "m.so.conf: it is a link out of the source");
}

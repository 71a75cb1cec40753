#include "tests/unit/runner/stage.h"

static struct answer look(const char *kind, const char *name)
{
    return call("look", text("{\"%s\":\"%s\"}", kind, name));
}

SystemTest(lookups, the_first_place_that_has_it_wins)
{
    static const char *const places[] = {"supplied", "probe", "data", "app"};
    put_fixture("puppet.so", "app/m.so", 1, "");
    for (size_t i = 0; i < COUNT(places); i++) {
        put_fixture("helper.so", text("%s/libhelper.so", places[i]), (int)i + 1, "");
        write_text(text("%s/page.html", places[i]), places[i]);
        start_runner("app/m.so", WORDS(text("LD_LIBRARY_PATH=%s:%s:%s", sandbox_path("app"),
                                            sandbox_path("data"), sandbox_path("probe"))));
        CHECK(look("library", "libhelper.so").code == 0);
        CHECK(journal_count("v1 loaded libhelper.so") == i + 1);
        CHECK(json_integer_value(look("symbol", "helper_version").result) == (int)i + 1);
        cr_assert_str_eq(read_text(json_string_value(look("resource", "page.html").result)),
                         places[i]);
    }
    CHECK(look("library", "libm.so.6").code == 0 && !journal_count("v1 resolve libm.so.6"));
}

SystemTest(lookups, a_failure_says_where_it_looked_and_stays)
{
    start_fixture("puppet.so", "");
    for (int round = 0; round < 2; round++) {
        CHECK_CONTAINS(look("library", "libhelper.so").message,
                       text("looked in %s and the system's directories, and asked `resolve`",
                            sandbox_path("app")));
        CHECK_CONTAINS(look("resource", "page").message, "missing resource page");
        CHECK_CONTAINS(look("symbol", "helper_version").message, "missing symbol helper_version");
        put_fixture("helper.so", "app/libhelper.so", 1, "");
        put_fixture("helper.so", "supplied/helper_version", 1, "");
        write_text("app/page", "");
    }
    CHECK(journal_count("v1 resolve libhelper.so") == 1);
}

SystemTest(lookups, the_hook_supplies_a_symbol)
{
    start_fixture("puppet.so", "");
    put_fixture("helper.so", "supplied/helper_version", 6, "");
    CHECK(json_integer_value(look("symbol", "helper_version").result) == 6);
}

SystemTest(lookups, the_hook_supplies_what_a_library_needs)
{
    start_fixture("puppet.so", "");
    copy_file(fixture("needy.so"), "app/plugin.so");
    put_fixture("helper.so", "supplied/libhelper.so", 4, "");
    cr_assert_str_eq(look("library", "plugin.so").message, "");
    CHECK(json_integer_value(look("symbol", "helper_version").result) == 4);
}

#include <string.h>

#include "tests/system/modules/puppets.h"

#define MANAGED "name = \"m\"; module = \"app/m.so\"; manager = \"app/manager.so\";"

static void check_order(const char *const *lines)
{
    const char *journal = read_text("journal"), *at = journal;
    for (; *lines; lines++)
        CHECK_SAYING((at = strstr(at, text("%s\n", *lines))), "out of order: %s", *lines);
}

SystemTest(managers, a_manager_comes_first_sees_all_and_goes_last)
{
    put_module("app/m.so", 1, "");
    put_fixture("puppet.so", "app/manager.so", 9, "");
    START_APPS(MANAGED);
    CHECK(call_number("m", "version") == 1 && status_is("m", "version", "1"));
    CHECK(integer_member(call_app("m", "identity", NULL).result, "pid") == domain_pid("m"));
    struct connection *holder = open_connection();
    send_request(holder, "call", "{\"app\":\"m\",\"method\":\"open\"}");
    CHECK(receive_answer(holder).code == 0);
    MUST("stop", "m");
    close_connection(holder);
    check_order(WORDS("v9 load", "v1 load", "v9 loaded m.so", "v9 start", "v1 start",
                      "v9 unloading stopped by request", "v1 stop", "v9 stop", "v9 released 0",
                      "v9 exit 0"));
}

SystemTest(managers, a_manager_is_deployed_and_tried_like_the_module)
{
    put_module("app/m.so", 1, "");
    put_fixture("puppet.so", "app/manager.so", 8, "");
    START_APPS(MANAGED);
    put_fixture("puppet.so", "app/manager.so", 9, "load=fail");
    EVENTUALLY(contains(status_text("m", "last_error"), "the manager's `load` returned 7"));
    CHECK(call_app("m", "crash", NULL).code == RPC_OUTCOME_UNKNOWN);
    CHECK(journal_count("v8 fault SIGSEGV") == 1);
}

SystemTest(managers, a_manager_supplies_what_the_module_needs)
{
    copy_file(fixture("needy.so"), "app/m.so");
    put_fixture("puppet.so", "app/manager.so", 9, "");
    put_fixture("helper.so", "supplied/libhelper.so", 4, "");
    START_APPS(MANAGED);
    CHECK(call_number("m", "version") == 4);
}

SystemTest(managers, a_manager_can_be_added_to_an_app_that_runs)
{
    put_module("app/m.so", 1, "");
    put_fixture("puppet.so", "app/manager.so", 9, "");
    START_APPS("name = \"m\"; module = \"app/m.so\";");
    write_config("apps = ({ " MANAGED " });");
    MUST("apply");
    CHECK(journal_count("v9 start") == 1);
}

SystemTest(managers, a_supplied_library_with_no_soname_is_told_how_to_get_one)
{
    copy_file(fixture("needy.so"), "app/m.so");
    put_fixture("puppet.so", "app/manager.so", 9, "");
    shell("mkdir supplied && cc -shared -x c /dev/null -o supplied/libhelper.so");
    start_molt("apps = ({ " MANAGED " });");
    CHECK_CONTAINS(VERB("reload", "m").err, "link it with -Wl,-soname,libhelper.so");
}

SystemTest(managers, a_manager_outside_the_source_is_refused)
{
    write_config("apps = ({ name = \"m\"; module = \"app/m.so\"; manager = \"other/x.so\"; });");
    CHECK_CONTAINS(VERB("check", "molt.conf").err, "must lie inside the source");
}

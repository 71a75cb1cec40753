#include <signal.h>

#include "tests/support/harness.h"
#include "tests/support/survival.h"

static const char config[] =
    "apps = ({ name = \"m\"; module = \"app/m.so\"; },"
    "        { name = \"web\"; command = \"./web\"; listen = [\"%s\"]; });";

static const char *start_installed(void)
{
    const char *address = free_address();
    put_module("app/m.so", 1, "");
    put_program("web", 1, "");
    launch_molt((struct molt_plan){.config = text(config, address), .program = install_molt("usr")})
        ->may_be_replaced = true;
    AWAIT_STATE("m", "running");
    AWAIT_STATE("web", "running");
    return address;
}

SystemTest(survival, an_upgrade_loses_no_process_call_or_connection)
{
    const char *address = start_installed();
    pid_t module = domain_pid("m"), web = domain_pid("web");
    struct load *calls =
        start_load((struct load_plan){.app = "m", .method = "slow", .params = "5"});
    struct load *pages = start_load((struct load_plan){.address = address});
    for (int i = 0; i < 10; i++) {
        pid_t old = supervisor_pid();
        MUST("upgrade");
        CHECK(supervisor_pid() != old);
        await_requests(calls, 4);
    }
    finish_flawless_load(calls);
    finish_flawless_load(pages);
    CHECK(domain_pid("m") == module && domain_pid("web") == web);
    MUST("recycle", "web");
    CHECK(served_version(address) == 1);
}

SystemTest(survival, an_upgrade_loses_no_log_line)
{
    put_fixture("ledger.so", "app/m.so", 1, "");
    start_molt("apps = ({ name = \"m\"; module = \"app/m.so\"; log = { timestamps = false; }; });")
        ->may_be_replaced = true;
    AWAIT_STATE("m", "running");
    for (int i = 0; i < 20; i++)
        MUST("upgrade");
    MUST("stop", "m");
    CHECK(check_numbered_log("m") > 0);
}

SystemTest(survival, verbs_holds_and_listeners_carry_on_through_an_upgrade)
{
    start_installed();
    struct connection *listener = open_connection();
    send_request(listener, "events", "{}");
    CHECK(receive_answer(listener).code == 0);
    struct connection *holder = open_connection();
    send_request(holder, "hold", "{\"app\":\"m\"}");
    CHECK(receive_answer(holder).code == 0);
    put_module("app/m.so", 2, "load=wait:go");
    MUST("upgrade");
    THROUGHOUT(300, journal_count("v2 load") == 0);

    send_request(holder, "release", "{\"app\":\"m\",\"deploy\":true}");
    EVENTUALLY(journal_count("v2 load") == 1);
    MUST("upgrade");
    write_text("go", "");
    CHECK_CONTAINS(receive_answer(holder).line, "\"version\":\"2\"");
    CHECK(journal_count("v2 load") == 1);
    CHECK_CONTAINS(receive_line(listener), "trying");
    CHECK_CONTAINS(receive_line(listener), "live");
}

SystemTest(survival, a_molt_that_cannot_take_over_leaves_the_old_one_in_charge)
{
    static const char *const breakages[] = {
        "truncate -s 40000 molt-supervisor", "truncate -s 0 molt-supervisor",
        "cp /bin/true molt-supervisor",      "rm molt-supervisor",
        "truncate -s 9000 molt-runner",      "rm molt-runner",
    };
    start_installed();
    pid_t old = supervisor_pid();
    for (size_t i = 0; i < COUNT(breakages); i++) {
        const char *molt = install_molt(text("new%zu", i));
        shell("cd new%zu/libexec/molt && %s", i, breakages[i]);
        struct outcome outcome = RUN(molt, "upgrade");
        CHECK_SAYING(outcome.status == 1, "%s: %s", breakages[i], outcome.out);
        CHECK_CONTAINS(outcome.err, "the old molt goes on");
        CHECK(supervisor_pid() == old);
    }
}

SystemTest(survival, a_molt_that_fails_while_taking_over_yields_to_the_old_one)
{
    start_installed();
    pid_t module = domain_pid("m");
    struct load *calls = start_load((struct load_plan){.app = "m"});
    const char *molt = install_molt("new");
    copy_file(fixture("pretender"), "new/libexec/molt/molt-supervisor");
    struct outcome outcome = RUN(molt, "upgrade");
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "failed to take over");
    await_requests(calls, 4);
    finish_flawless_load(calls);
    CHECK(domain_pid("m") == module);
}

SystemTest(survival, installed_files_count_only_from_the_upgrade_on)
{
    start_installed();
    shell("cd usr/libexec/molt && rm molt-runner molt-supervisor && echo >molt-runner");
    kill_supervisor(SIGKILL);
    MUST("recycle", "m");

    CHECK(RUN(install_molt("new"), "upgrade").status == 0);
    kill_supervisor(SIGKILL);
    MUST("recycle", "m");
    CHECK_CONTAINS(shell("readlink /proc/%d/exe", supervisor_pid()), "/new/");
    CHECK_CONTAINS(shell("readlink /proc/%d/exe", domain_pid("m")), "/new/");
}

SystemTest(survival, an_upgrade_does_not_wait_for_a_lull_in_data_writes)
{
    put_module("app/m.so", 1, "");
    launch_molt(
        (struct molt_plan){.config = "apps = ({ name = \"m\"; module = \"app/m.so\"; });",
                           .launch.env = WORDS(text("LD_PRELOAD=%s", fixture("slow_disk.so")))})
        ->may_be_replaced = true;
    struct load *calls = start_load((struct load_plan){.app = "m", .method = "count"});
    for (int i = 0; i < 3; i++) {
        await_requests(calls, 10);
        MUST("upgrade");
    }
    finish_flawless_load(calls);
}

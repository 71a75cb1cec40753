#include <signal.h>

#include "tests/system/modules/puppets.h"

#define HOST "sharing = \"host\";"

static pid_t template_of(const char *app)
{
    return (pid_t)inspected_number(app, "domains.0.template");
}

static const char *needy(const char *name, const char *keys, int helper_version)
{
    copy_file(fixture("needy.so"), text("%s/m.so", name));
    put_fixture("helper.so", text("%s/libhelper.so", name), helper_version, "");
    return text("name = \"%s\"; module = \"%s/m.so\"; %s", name, name, keys);
}

/* Suspends the template of "m", which it gives, and has a domain wait for it. */
static pid_t await_fork_in_vain(void)
{
    pid_t warm = template_of("m");
    send_signal(warm, SIGSTOP);
    send_signal(domain_pid("m"), SIGKILL);
    EVENTUALLY(status_is("m", "domains.0.state", "loading"));
    return warm;
}

SystemTest(sharing, statics_are_per_domain_in_every_mode)
{
    static const char *const modes[] = {"none", "host", "all"};
    START_APPS(puppet("none", "instances = 2;"), puppet("host", "instances = 2;" HOST),
               puppet("all", "instances = 2; sharing = \"all\";"));
    for (size_t i = 0; i < COUNT(modes); i++) {
        for (int turn = 0; turn < 4; turn++) {
            long id = status_number(modes[i], turn < 2 ? "domains.0.id" : "domains.1.id");
            struct answer answer =
                rpc("call", "{\"app\":\"%s\",\"domain\":%ld,\"method\":\"count\"}", modes[i], id);
            CHECK(json_integer_value(answer.result) == turn % 2 + 1);
        }
        CHECK((template_of(modes[i]) > 0) == (i > 0));
    }
}

SystemTest(sharing, a_fork_is_a_domain_like_any_other)
{
    START_APPS(puppet("m", HOST));
    pid_t pid = domain_pid("m"), warm = template_of("m");
    CHECK(process_number(pid, "PPid") == status_number(NULL, "supervisor.keeper"));
    CHECK(process_number(pid, "NSsid") == pid);
    json_t *identity = call_app("m", "identity", NULL).result;
    CHECK(integer_member(identity, "id") == status_number("m", "domains.0.id"));
    cr_assert_str_eq(shell("readlink -n /proc/%d/cwd", pid), string_member(identity, "snapshot"));
    EVENTUALLY(contains(MUST("logs", "m"), "I am m"));

    send_signal(pid, SIGSEGV);
    EVENTUALLY(contains(status_text("m", "last_error"), "killed by SIGSEGV\n"));
    AWAIT_STATE("m", "running");
    MUST("recycle", "m");
    CHECK(template_of("m") == warm);
    MUST("stop", "m");
    EVENTUALLY(!is_alive(warm));
}

SystemTest(sharing, only_equal_closures_environments_and_users_share)
{
    sandbox_share();
    START_APPS(puppet("a", HOST), puppet("b", HOST), needy("other", HOST, 1),
               puppet("env", HOST "env = \"A=1\";"), puppet("mask", HOST "umask = \"0017\";"),
               puppet("user", ordinary_user() ? HOST "user = \"nobody\";" : HOST "env = \"B=1\";"));
    CHECK(template_of("a") > 0 && template_of("a") == template_of("b"));
    static const char *const apart[] = {"other", "env", "mask", "user"};
    for (size_t i = 0; i < COUNT(apart); i++)
        CHECK(template_of(apart[i]) > 0 && template_of(apart[i]) != template_of("a"));
    CHECK(process_number(domain_pid("user"), "Uid") != 0);
}

SystemTest(sharing, inspect_tells_which_libraries_are_shared)
{
    START_APPS(needy("a", HOST, 1), needy("b", HOST, 2), needy("c", "sharing = \"all\";", 3));
    CHECK(call_number("a", "version") == 1 && call_number("b", "version") == 2);
    CHECK(template_of("a") == template_of("b") && template_of("a") != template_of("c"));
    const char *shown = MUST("inspect", "a");
    CHECK_CONTAINS(shown, "/libc.so.6 (shared)\n");
    CHECK_CONTAINS(shown, "/libhelper.so\n");
    CHECK_CONTAINS(shown, "methods    version\n");
    CHECK_CONTAINS(shown, text("source     %s\n", sandbox_path("a")));
    CHECK_CONTAINS(MUST("inspect", "c"), "/libhelper.so (shared)\n");
    CHECK(inspected_number("a", "domains.0.memory.private") > 0);
}

SystemTest(sharing, a_library_that_the_template_would_get_wrong_means_no_sharing)
{
    /* The app brings its own copy of what a system library needs. */
    copy_file(fixture("plusplus.so"), "app/m.so");
    shell("cp \"$(cc -print-file-name=libm.so.6)\" app/");
    START_APPS("name = \"m\"; source = \"app\"; module = \"m.so\"; probe_path = \"app\";" HOST);
    CHECK(template_of("m") == 0);
    CHECK_CONTAINS(MUST("inspect", "m"), text("%s/libm.so.6\n", status_text("m", "snapshot")));
}

SystemTest(sharing, a_library_that_changed_under_the_template_is_not_taken_from_it)
{
    copy_file(fixture("needy.so"), "app/m.so");
    put_fixture("helper.so", "elsewhere/libhelper.so", 1, "");
    START_APPS(
        "name = \"m\"; module = \"app/m.so\"; probe_path = \"elsewhere\"; sharing = \"all\";");
    CHECK(call_number("m", "version") == 1 && template_of("m") > 0);
    put_fixture("helper.so", "new.so", 2, "");
    shell("mv new.so elsewhere/libhelper.so");
    pid_t pid = domain_pid("m");
    send_signal(pid, SIGKILL);
    EVENTUALLY(!is_alive(pid));
    CHECK(call_number("m", "version") == 2);
    MUST("recycle", "m");
    CHECK(call_number("m", "version") == 2 && template_of("m") > 0);
}

SystemTest(sharing, domains_outlive_their_template_and_its_supervisor)
{
    START_APPS(puppet("m", HOST));
    pid_t pid = domain_pid("m"), warm = template_of("m");
    kill_supervisor();
    EVENTUALLY(!is_alive(warm));
    CHECK(call_number("m", "count") == 1 && domain_pid("m") == pid);

    MUST("recycle", "m");
    send_signal(await_fork_in_vain(), SIGKILL);
    CHECK(call_number("m", "count") == 1 && template_of("m") == 0);
    CHECK(status_number("m", "restarts") == 1);
    CHECK_CONTAINS(MUST("history", "m"), "not sharing until the next generation");
}

SystemTest(sharing, a_stuck_template_holds_up_nothing_for_long)
{
    START_APPS(puppet("m", HOST));
    await_fork_in_vain();
    upgrade_supervisor();
    CHECK(call_number("m", "count") == 1 && template_of("m") > 0);

    pid_t warm = await_fork_in_vain();
    MUST("stop", "m");
    EVENTUALLY(!is_alive(warm));
    MUST("start", "m");

    warm = await_fork_in_vain();
    CHECK(call_number("m", "count") == 1 && template_of("m") == 0);
    EVENTUALLY(!is_alive(warm));
}

SystemTest(sharing, more_forks_than_the_socket_holds_all_arrive)
{
    START_APPS(puppet("m", text(HOST "instances = 20; env = \"WIDE=%040000d\";", 1)));
    for (int i = 0; i < 20; i++)
        CHECK(inspected_number("m", text("domains.%d.template", i)) > 0);
}

SystemTest(sharing, forks_of_one_batch_have_only_what_is_their_own)
{
    START_APPS(puppet("m", HOST "instances = 12;"), puppet("fresh", ""));
    size_t descriptors = count_descriptors(domain_pid("fresh"));
    for (int i = 0; i < 12; i++) {
        long id = status_number("m", text("domains.%d.id", i));
        json_t *identity =
            rpc("call", "{\"app\":\"m\",\"domain\":%ld,\"method\":\"identity\"}", id).result;
        pid_t pid = (pid_t)status_number("m", text("domains.%d.pid", i));
        CHECK(integer_member(identity, "id") == id && integer_member(identity, "pid") == pid);
        CHECK(count_descriptors(pid) == descriptors);
    }
}

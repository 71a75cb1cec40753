/* Reading the config again. */
#include <signal.h>

#include "tests/system/processes/apps.h"

#define APP(name, keys) "{ name = \"" name "\"; " IDLE keys " }"

static bool has_variable(const char *app, const char *name, const char *value)
{
    pid_t pid = (pid_t)status_number(app, "domains.0.pid");
    return pid > 0 && same_string(process_variable(pid, name), value);
}

SystemTest(processes, apply_swaps_only_what_changed)
{
    start_molt("apps = (" APP("same", "") "," APP("changed", "") "," APP("removed", "") ");");
    pid_t same = await_running("same"), changed = await_running("changed");
    pid_t removed = await_running("removed");
    write_config("# reordered\napps = (" APP("added", "") "," APP(
        "changed", "env = [\"V=1\"];") "," APP("same", "") ");");
    CHECK(same_string(MUST("apply"), "added: added\nchanged: changed\nremoved: removed\n"));
    CHECK(domain_pid("same") == same && status_is("added", "state", "running"));
    CHECK(has_variable("changed", "V", "1") && !is_alive(changed));
    CHECK(!is_alive(removed) && status_count(NULL, "apps") == 3);
}

SystemTest(processes, a_removed_variable_stays_absent_over_a_crash_and_a_recycle)
{
    RUN_APP(IDLE "env = [\"GONE=1\"];");
    CHECK(has_variable("a", "GONE", "1"));
    write_config(ONE_APP(IDLE "probation = \"1ms\";"));
    MUST("apply");
    CHECK(has_variable("a", "GONE", NULL));
    pid_t pid = domain_pid("a");
    EVENTUALLY(count_events("a", "proven"));
    send_signal(pid, SIGKILL);
    await_successor("a", pid);
    CHECK(has_variable("a", "GONE", NULL));
    MUST("recycle", "a");
    CHECK(has_variable("a", "GONE", NULL));
}

SystemTest(processes, a_bad_config_changes_nothing)
{
    pid_t pid = RUN_APP(IDLE);
    static const char *const configs[] = {
        "apps = (" APP("b", "") ",\n" APP("a", "restrat = \"never\";") ");",
        "apps = (" APP("b", "after = [\"c\"];") "," APP("c", "after = [\"b\"];") ");",
        "apps = (" APP("b", "") "); /* unfinished",
    };
    for (size_t i = 0; i < COUNT(configs); i++) {
        write_text("molt.conf", configs[i]);
        struct outcome outcome = VERB("apply");
        CHECK(outcome.status == 2);
        CHECK_CONTAINS(outcome.err, "molt.conf:");
    }
    remove_tree("molt.conf");
    CHECK(VERB("apply").status == 2);
    write_text("molt.conf", configs[0]);
    send_signal(current_molt()->job->pid, SIGHUP);
    EVENTUALLY(contains(molt_output(), "restrat"));
    CHECK(status_count(NULL, "apps") == 1 && domain_pid("a") == pid);
}

SystemTest(processes, sighup_applies_includes_and_defaults)
{
    write_text("conf.d/a.conf", ONE_APP(IDLE));
    start_molt("include = [\"conf.d/*.conf\"]; defaults = { env = [\"V=1\"]; };");
    await_running("a");
    CHECK(has_variable("a", "V", "1"));
    write_text("conf.d/b.conf", "apps = (" APP("b", "") ");");
    write_config("include = [\"conf.d/*.conf\"]; defaults = { env = [\"V=2\"]; };");
    send_signal(current_molt()->job->pid, SIGHUP);
    EVENTUALLY(has_variable("a", "V", "2") && has_variable("b", "V", "2"));
}

SystemTest(processes, watch_config_applies_an_edit_a_new_file_and_a_removal)
{
    make_directory("conf.d");
    start_molt("watch_config = true; include = [\"conf.d/*.conf\"]; " ONE_APP(IDLE));
    await_running("a");
    shell("sed -i 's/ready/env = [\"V=1\"]; ready/' molt.conf");
    EVENTUALLY(has_variable("a", "V", "1"));
    write_text("conf.d/b.conf", "apps = (" APP("b", "") ");");
    pid_t pid = await_running("b");
    remove_tree("conf.d/b.conf");
    EVENTUALLY(!is_alive(pid) && status_count(NULL, "apps") == 1);
}

SystemTest(processes, a_stopped_app_stays_stopped_and_starts_with_its_new_settings)
{
    RUN_APP(IDLE);
    MUST("stop", "a");
    write_config(ONE_APP(IDLE "env = [\"V=1\"];"));
    MUST("apply");
    CHECK(status_is("a", "state", "stopped"));
    MUST("start", "a");
    CHECK(has_variable("a", "V", "1"));
}

SystemTest(processes, settings_that_do_not_work_leave_the_app_running_as_it_was)
{
    RUN_APP(IDLE "env = [\"V=1\"];");
    write_config(ONE_APP("command = \"exit 5\";"));
    struct outcome outcome = VERB("apply");
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "status 5");
    await_running("a");
    CHECK(has_variable("a", "V", "1"));
}

SystemTest(processes, apply_tries_failed_settings_again_and_success_clears_the_error)
{
    RUN_APP(IDLE);
    write_config(ONE_APP(IDLE "workdir = \"later\";"));
    for (int attempt = 0; attempt < 2; attempt++) {
        CHECK(VERB("apply").status == 1);
        AWAIT_STATE("a", "running");
        EVENTUALLY(!*status_text("a", "note"));
    }
    CHECK_CONTAINS(status_text("a", "last_error"), "later");
    write_text("later/file", "");
    CHECK(same_string(MUST("apply"), "a: changed\n"));
    CHECK(!*status_text("a", "last_error"));
    CHECK(same_string(MUST("apply"), "no app changed\n"));
}

SystemTest(processes, a_rejected_change_of_user_leaves_the_data_directory_with_the_old_one)
{
    skip_unless_root();
    sandbox_share();
    put_module("app/m.so", 1, "load=if:refuse,fail");
    static const char config[] =
        "apps = ({ name = \"m\"; module = \"app/m.so\"; user = \"%s\"; });";
    start_molt(config, "nobody");
    AWAIT_STATE("m", "running");
    write_text("refuse", "");
    write_config(config, "daemon");
    CHECK(VERB("apply").status == 1);
    EVENTUALLY(same_string(shell("stat -c %%U state/data/m"), "nobody\n"));
}

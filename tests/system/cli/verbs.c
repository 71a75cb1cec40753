/* Each verb against a running supervisor: what it prints, and its exit status. */
#include <signal.h>
#include <string.h>

#include "tests/support/harness.h"

#define MODULE "{ name = \"m\"; module = \"app/m.so\"; watch = false; }"
#define IDLE(name) "{ name = \"" name "\"; command = \"sleep 1000\"; ready = \"1ms\"; }"

static void start_module(void)
{
    put_module("app/m.so", 1, "");
    start_molt("apps = (" MODULE ");");
    AWAIT_STATE("m", "running");
}

static void check_fails(struct outcome outcome, const char *reason)
{
    CHECK_CONTAINS(outcome.err, reason);
    CHECK(outcome.status == 1);
}

static size_t column_of(const char *table, const char *word)
{
    const char *at = strstr(table, word);
    CHECK_SAYING(at, "no \"%s\" in\n%s", word, table);
    size_t column = 0;
    while (at - column > table && at[-1 - (long)column] != '\n')
        column++;
    return column;
}

SystemTest(cli, status_is_an_aligned_table_and_3_if_an_app_is_not_running)
{
    put_module("app/m.so", 1, "");
    start_molt("apps = (" MODULE ", " IDLE("an-app-with-a-long-name") ");");
    EVENTUALLY(VERB("status").status == 0);
    MUST("stop", "an-app-with-a-long-name");
    struct outcome outcome = VERB("status");
    CHECK(outcome.status == 3);
    CHECK(column_of(outcome.out, "STATE") == column_of(outcome.out, "running"));
    CHECK(column_of(outcome.out, "STATE") == column_of(outcome.out, "stopped"));
    CHECK(column_of(outcome.out, "PID") == column_of(outcome.out, text("%d ", domain_pid("m"))));
    CHECK(column_of(outcome.out, "SNAPSHOT") ==
          column_of(outcome.out, status_text("m", "snapshot")));
    CHECK(contains(outcome.out, "MEMORY") && !contains(VERB("status", "--brief").out, "MEMORY"));

    const char *one = MUST("status", "m");
    CHECK_CONTAINS(one, "version: 1");
    CHECK_CONTAINS(one, "DOMAIN");
    CHECK_CONTAINS(one, text("%s  live", status_text("m", "snapshot")));

    outcome = VERB("status", "--json");
    json_t *whole = json_parsed(outcome.out);
    CHECK(outcome.status == 3 && occurrences(outcome.out, "\n") == 1);
    CHECK(json_integer_value(json_at(whole, "supervisor.pid")) == supervisor_pid());
    CHECK(json_integer_value(json_at(whole, "apps.0.domains.0.memory")) > 0);
}

SystemTest(cli, a_rejected_reload_fails_with_the_reason_and_shows_it_as_text)
{
    start_module();
    put_module("app/m.so", 2, "start=say:oops\033[2J\a,fail");
    const char *const shown = "oops\\x1b[2J\\x07";
    check_fails(VERB("reload", "m"), shown);
    AWAIT_STATE("m", "running");
    const char *status = MUST("status");
    CHECK_CONTAINS(status, "last error: ");
    CHECK_CONTAINS(status, "source is ahead: ");
    CHECK_CONTAINS(status, shown);
    CHECK_CONTAINS(MUST("history", "m"), "rejected");
    CHECK_CONTAINS(MUST("history", "m"), shown);
    CHECK(json_array_size(json_parsed(MUST("history", "m", "--json"))) > 2);
}

SystemTest(cli, an_unknown_app_fails_every_verb)
{
    start_module();
    static const char *const verbs[] = {"status",  "history", "events", "start",    "stop",
                                        "restart", "recycle", "reload", "rollback", "data"};
    for (size_t i = 0; i < COUNT(verbs); i++)
        check_fails(VERB(verbs[i], "nosuch"), "nosuch");
    check_fails(VERB("call", "nosuch", "echo"), "nosuch");
    check_fails(VERB("signal", "nosuch", "HUP"), "nosuch");
    check_fails(VERB("hold", "nosuch", "--", "touch", "ran"), "nosuch");
    CHECK(!exists("ran"));
}

SystemTest(cli, start_stop_restart_and_recycle_wait_for_the_outcome)
{
    start_molt("apps = (" IDLE("a") ", " IDLE("b") ");");
    MUST("start", "a", "b");
    pid_t pid = domain_pid("a");
    CHECK(same_string(MUST("stop", "a", "b"), "a: stopped\nb: stopped\n") && !is_alive(pid));
    check_fails(VERB("start", "nosuch", "a"), "nosuch");
    CHECK(status_is("a", "state", "running"));
    pid = domain_pid("a");
    CHECK_CONTAINS(MUST("restart", "a"), "a: running, generation");
    CHECK(!is_alive(pid));
    json_t *app = json_parsed(MUST("recycle", "a", "--json"));
    CHECK(integer_member(app, "generation") == status_number("a", "generation"));
}

SystemTest(cli, reload_and_rollback_report_the_snapshot)
{
    start_module();
    const char *first = status_text("m", "snapshot");
    put_module("app/m.so", 2, "");
    CHECK_CONTAINS(MUST("reload", "m", "--force"), "version 2");
    const char *second = status_text("m", "snapshot");
    CHECK_CONTAINS(MUST("rollback", "m"), first);
    CHECK_CONTAINS(MUST("rollback", "m", text("%.6s", second)), "version 2");
    check_fails(VERB("rollback", "m", "zzzz"), "zzzz");
}

SystemTest(cli, json_is_passed_on_and_printed_as_written)
{
    start_module();
    static const char *const values[] = {"-5",   "-0.10e+2",     "1180591620717411303424",
                                         "null", "\"é\\u00e9\"", "{\"b\": 1,  \"a\": [ ]}"};
    for (size_t i = 0; i < COUNT(values); i++) {
        CHECK(same_string(MUST("call", "m", "echo", values[i]), text("%s\n", values[i])));
        CHECK(!*MUST("data", "m", "key", values[i]));
        CHECK(same_string(MUST("data", "m", "key"), text("%s\n", values[i])));
    }
    CHECK(same_string(MUST("call", "m", "echo", "\"\x7f\xc2\x9b!\""), "\"\\u007f\\u009b!\"\n"));
    CHECK(same_string(shell("printf '[1,\\n2]\\n' | molt call m echo -"), "[1, 2]\n"));
    write_text("large", text("\"%01000000d\"\n", 7));
    shell("molt call m echo - <large | cmp - large");
}

SystemTest(cli, a_failed_call_is_status_1)
{
    start_module();
    check_fails(VERB("call", "m", "fail"), "told to fail");
    check_fails(VERB("call", "m", "nosuch"), "nosuch");
    check_fails(VERB("call", "m", "never", "--timeout", "50ms"), "time");
    check_fails(VERB("call", "m", "pid", "--domain", "999999"), "domain");
    const char *domain = text("%ld", status_number("m", "domains.0.id"));
    CHECK(first_number(MUST("call", "m", "pid", "--domain", domain)) == domain_pid("m"));
    check_fails(VERB("call", "m", "crash"), "unknown");
}

SystemTest(cli, data_is_read_written_and_removed)
{
    start_module();
    check_fails(VERB("data", "m", "count"), "no data under \"count\"");
    MUST("data", "m", "count", "41");
    CHECK(call_number("m", "count") == 42);
    CHECK(integer_member(json_parsed(MUST("data", "m")), "count") == 42);
    MUST("data", "m", "count", "--unset");
    CHECK(same_string(MUST("data", "m"), "{}\n"));
}

SystemTest(cli, hold_deploys_after_a_command_that_succeeds)
{
    start_module();
    put_module("v2.so", 2, "");
    put_module("v3.so", 3, "");
    CHECK_CONTAINS(MUST("hold", "m", "--", "cp", "v2.so", "app/m.so"), "version 2");
    check_fails(VERB("hold", "m", "--", "sh", "-c", "cp v3.so app/m.so; exit 7"), "status 7");
    check_fails(VERB("hold", "m", "--", "./absent"), "cannot run ./absent");
    CHECK(call_number("m", "version") == 2);
}

SystemTest(cli, a_signalled_hold_outlasts_its_command)
{
    start_module();
    write_script("slow", "trap 'touch cleaned; exit 1' TERM; touch begun\n"
                         "while :; do sleep 0.02; done");
    struct job *hold = START_VERB("hold", "m", "--", "./slow");
    EVENTUALLY(exists("begun"));
    send_signal(hold->pid, SIGTERM);
    check_fails(finish_job(hold), "not deployed");
    CHECK(exists("cleaned"));
}

SystemTest(cli, events_are_shown_as_they_happen_until_molt_ends)
{
    start_module();
    struct job *plain = START_VERB("events"), *json = START_VERB("events", "m", "--json");
    EVENTUALLY((MUST("recycle", "m"),
                contains(job_out(plain), "m  live") && contains(job_out(json), "\"live\"")));
    stop_molt();
    CHECK(finish_job(plain).status == 4);
    const char *lines = finish_job(json).out;
    json_t *first = json_parsed(text("%.*s", (int)strcspn(lines, "\n"), lines));
    CHECK(same_string(string_member(first, "app"), "m"));
}

SystemTest(cli, apply_names_what_changed_and_what_failed)
{
    start_molt("apps = (" IDLE("a") ", " IDLE("b") ");");
    CHECK(same_string(MUST("apply"), "no app changed\n"));
    write_config("apps = (" IDLE("a") ", " IDLE("c") ");");
    CHECK(same_string(MUST("apply"), "c: added\nb: removed\n"));
    write_config("apps = (" IDLE("a") ", { name = \"c\"; command = \"./absent\"; });");
    check_fails(VERB("apply"), "absent");
    write_config("apps = (");
    CHECK(VERB("apply").status == 2);
}

SystemTest(cli, upgrade_names_the_new_supervisor)
{
    start_module();
    current_molt()->may_be_replaced = true;
    pid_t domain = domain_pid("m"), before = supervisor_pid();
    const char *report = MUST("upgrade");
    CHECK_CONTAINS(report, text("process %d\n", supervisor_pid()));
    CHECK(supervisor_pid() != before && domain_pid("m") == domain);
}

SystemTest(cli, shutdown_returns_once_everything_has_gone)
{
    put_module("app/m.so", 1, "stop=200ms");
    start_molt("apps = (" MODULE ");");
    AWAIT_STATE("m", "running");
    pid_t domain = domain_pid("m"), supervisor = supervisor_pid();
    MUST("shutdown");
    CHECK(!is_alive(domain) && VERB("status").status == 4);
    CHECK(await_molt_exit() == 0 && !is_alive(supervisor));
}

SystemTest(cli, a_pattern_stands_for_the_apps_that_it_matches)
{
    start_molt("defaults = { ready = \"1ms\"; };"
               "apps = ({ name = \"web-1\"; command = \"sleep 1000\"; },"
               "        { name = \"db\"; command = \"sleep 1000\"; },"
               "        { name = \"web-2\"; command = \"sleep 1000\"; });");
    MUST("start", "*");
    CHECK(same_string(MUST("stop", "web-*"), "web-1: stopped\nweb-2: stopped\n"));
    struct outcome outcome = VERB("stop", "db", "x*");
    CHECK(outcome.status == 1 && status_is("db", "state", "running"));
    CHECK_CONTAINS(outcome.err, "no app matches \"x*\"");
}

SystemTest(cli, the_apps_of_a_pattern_start_together_and_are_reported_in_order)
{
    put_module("a/m.so", 1, "start=wait:go");
    put_module("b/m.so", 2, "start=fail");
    put_module("c/m.so", 3, "");
    start_molt(
        "defaults = { start = \"manual\"; restart = \"never\"; };"
        "apps = ({ name = \"a\"; module = \"a/m.so\"; }, { name = \"b\"; module = \"b/m.so\"; },"
        "        { name = \"c\"; module = \"c/m.so\"; });");
    struct job *start = START_VERB("start", "*");
    AWAIT_STATE("c", "running");
    write_text("go", "");
    struct outcome outcome = finish_job(start);
    CHECK(outcome.status == 1 && after_prefix(outcome.out, "a: running"));
    CHECK_CONTAINS(outcome.out, "\nc: running");
    CHECK_CONTAINS(outcome.err, "molt: b: the module's `start` returned 1");
    CHECK_CONTAINS(VERB("start", "a", "b").err, "molt: b: the module's");
}

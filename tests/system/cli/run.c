/* `molt run` with no config file, and what it hands on. */
#include "tests/support/harness.h"

static void run_with(const char *const *arguments)
{
    launch_molt((struct molt_plan){.arguments = arguments});
}

SystemTest(cli, a_module_runs_under_its_own_name_and_a_copy_deploys_it)
{
    put_module("my greeter.so", 1, "");
    run_with(WORDS("./my greeter.so"));
    CHECK(same_string(MUST("call", "my-greeter", "version"), "1\n"));
    put_module("my greeter.so", 2, "");
    EVENTUALLY(same_string(MUST("call", "my-greeter", "version"), "2\n"));
}

SystemTest(cli, a_command_is_named_after_its_program_and_keeps_its_arguments)
{
    run_with(WORDS("--", "/bin/sh", "-c", "printf '[%s]' \"$@\" >seen; exec sleep 1000", "sh",
                   "--help", "a b", "", "$HOME", "\377"));
    EVENTUALLY(same_string(read_text("seen"), "[--help][a b][][$HOME][\377]"));
    CHECK(status_is(NULL, "apps.0.name", "sh"));
}

SystemTest(cli, options_describe_a_server)
{
    const char *address = free_address();
    put_program("site/server", 1, "");
    run_with(WORDS("--name", "web", "--source", "site", "--listen", address, "--health=/health",
                   "--instances", "2", "--env", "A=1", "--env", "B=x=y", "--persist", "uploads/",
                   "--", "./server"));
    AWAIT_STATE("web", "running");
    CHECK(served_version(address) == 1 && status_count("web", "domains") == 2);
    CHECK(same_string(process_variable(domain_pid("web"), "A"), "1"));
    CHECK(same_string(process_variable(domain_pid("web"), "B"), "x=y"));
    CHECK(exists("site/uploads"));
    put_program("site/server", 2, "");
    CHECK_CONTAINS(MUST("reload", "web"), "web: running");
    CHECK(served_version(address) == 2);
}

SystemTest(cli, a_bad_option_value_is_a_config_error)
{
    struct outcome outcome = VERB("run", "--instances", "many", "--", "true");
    CHECK(outcome.status == 2);
    CHECK_CONTAINS(outcome.err, "instances");
    CHECK(VERB("run", "--listen", "nowhere", "--", "true").status == 2);
}

SystemTest(cli, quiet_keeps_output_off_the_console)
{
    write_script("talk", "echo spoken; exec sleep 1000");
    run_with(WORDS("--", "./talk"));
    EVENTUALLY(contains(molt_output(), "spoken"));
    stop_molt();
    launch_molt((struct molt_plan){.arguments = WORDS("-q", "--", "./talk"), .state = "other"});
    EVENTUALLY(contains(shell("cat other/logs/apps/talk.log || true"), "spoken"));
    stop_molt();
    CHECK(!contains(molt_output(), "spoken"));
}

SystemTest(cli, molt_runs_with_its_standard_descriptors_closed)
{
    put_module("m.so", 1, "start=say:hello");
    launch_molt((struct molt_plan){.arguments = WORDS("m.so"),
                                   .launch = {.in = CLOSED, .out = CLOSED, .err = CLOSED}});
    struct launch closed = {.in = CLOSED, .out = CLOSED, .err = CLOSED};
    CHECK(finish_job(start_verb(closed, WORDS("call", "m", "count"))).status == 0);
    CHECK(call_number("m", "count") == 2);
}

SystemTest(cli, a_command_never_falls_back_to_another_that_had_its_name)
{
    start_molt("apps = ({ name = \"sh\"; command = \"echo >>earlier; exec sleep 1000\"; "
               "ready = \"1ms\"; probation = \"1ms\"; });");
    EVENTUALLY(count_events("sh", "proven") && exists("earlier"));
    stop_molt();
    run_with(WORDS("--", "sh", "-c", "exit 3"));
    EVENTUALLY(status_number("sh", "restarts") > 1 || count_events("sh", "rolled-back"));
    CHECK(same_string(read_text("earlier"), "\n"));
}

SystemTest(cli, start_waits_for_a_supervisor_that_is_on_its_way)
{
    CHECK(setenv("MOLT_STATE_DIR", sandbox_path("state"), 1) == 0);
    struct job *start = START_VERB("start", "sleep");
    run_with(WORDS("--", "sleep", "1000"));
    CHECK_CONTAINS(finish_job(start).out, "sleep: running");
}

SystemTest(cli, a_file_that_is_no_config_is_told_how_to_run)
{
    write_text("server.js", "console.log(1)\n");
    CHECK_CONTAINS(VERB("run", "server.js").err, "A program goes after --");
    write_text("old.conf", "; ours\n[program:web]\ncommand=true\n");
    CHECK_CONTAINS(VERB("check", "old.conf").err, "`molt import`");
    write_text("molt.conf", "aps = ();\n");
    CHECK(occurrences(VERB("check").err, "\n") == 1);
}

/* `molt exec`. */
#include <signal.h>

#include "tests/support/harness.h"

static void put_tool(const char *path, const char *behaviour)
{
    make_directory("tmp");
    setenv("TMPDIR", sandbox_path("tmp"), 1);
    put_fixture("standalone.so", path, 1, behaviour);
}

SystemTest(cli, exec_runs_main_from_a_copy_with_its_arguments_and_input)
{
    put_tool("tool.so", "");
    const char *out = shell("echo input | molt exec tool.so --help -- 'a b' -x");
    CHECK_CONTAINS(out, text("v1 of tool, without its resource: [%s/", sandbox_path("tmp")));
    CHECK_CONTAINS(out, "/tool.so] [--help] [--] [a b] [-x]input\n");
    CHECK(journal_count("v1 load") == 1 && count_entries("tmp") == 0 && !exists("state"));
}

SystemTest(cli, exec_copies_a_whole_source_on_request)
{
    put_tool("src/tool.so", "");
    write_text("src/resource.txt", "");
    CHECK_CONTAINS(MUST("exec", "src/tool.so"), "without its resource");
    CHECK_CONTAINS(MUST("exec", "--source", "src", "src/tool.so"), "with its resource");
}

SystemTest(cli, exec_looks_along_the_probe_path_that_ships_with_the_module)
{
    put_tool("app/tool.so", "");
    write_text("elsewhere/resource.txt", "");
    write_text("app/tool.so.conf", text("probe_path = \"%s\";", sandbox_path("elsewhere")));
    CHECK_CONTAINS(MUST("exec", "app/tool.so"), "with its resource");
    write_text("app/tool.so.conf", "user = \"root\";");
    CHECK_CONTAINS(VERB("exec", "app/tool.so").err, "tool.so.conf:1: user cannot ship");
}

SystemTest(cli, exec_exits_with_the_modules_status)
{
    put_tool("tool.so", "main=exit:7");
    CHECK(VERB("exec", "tool.so").status == 7);
    put_tool("tool.so", "main=crash");
    CHECK(VERB("exec", "tool.so").status == 128 + SIGSEGV);
    CHECK(count_entries("tmp") == 0);
}

SystemTest(cli, exec_says_why_a_module_cannot_run)
{
    put_tool("unloadable.so", "load=fail");
    put_module("mainless.so", 1, "");
    write_text("text.so", "not a module");
    static const char *const cases[][2] = {{"unloadable.so", "`load`"},
                                           {"mainless.so", "no `main`"},
                                           {"text.so", "text.so"},
                                           {"absent.so", "absent.so"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct outcome outcome = VERB("exec", cases[i][0]);
        CHECK_CONTAINS(outcome.err, cases[i][1]);
        CHECK(outcome.status == 1 && count_entries("tmp") == 0);
    }
}

SystemTest(cli, a_module_may_be_overwritten_while_exec_runs_it)
{
    put_tool("tool.so", "main=wait:go");
    struct job *job = START_VERB("exec", "tool.so");
    EVENTUALLY(journal_count("v1 main"));
    write_text("tool.so", "half a build");
    write_text("go", "");
    struct outcome outcome = finish_job(job);
    CHECK(outcome.status == 0);
    CHECK_CONTAINS(outcome.out, "v1 of tool");
}

SystemTest(cli, exec_passes_a_signal_on_and_leaves_nothing)
{
    put_tool("tool.so", "main=hang");
    struct job *job = START_VERB("exec", "tool.so", "spawn");
    EVENTUALLY(count_processes("molt-runner") == 3);
    send_signal(job->pid, SIGTERM);
    CHECK(finish_job(job).status == 128 + SIGTERM);
    CHECK(count_processes("molt-runner") == 0 && count_entries("tmp") == 0);
}

SystemTest(cli, the_domain_does_not_outlive_a_killed_exec)
{
    put_tool("tool.so", "main=hang");
    struct job *job = START_VERB("exec", "tool.so");
    EVENTUALLY(journal_count("v1 main"));
    send_signal(job->pid, SIGKILL);
    EVENTUALLY(count_processes("molt-runner") == 0);
}

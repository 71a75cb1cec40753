#include "tests/support/harness.h"

/* What bash offers for the last of these words, which are split as bash splits them. */
static const char *offered(const char *words)
{
    write_text("complete.bash", text("source '" SOURCE_DIRECTORY "/etc/completions/molt.bash'\n"
                                     "COMP_WORDS=(molt %s)\nCOMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                                     "_molt\necho -n \"${COMPREPLY[*]}\"\n",
                                     words));
    return shell("bash complete.bash 2>&1");
}

#define CHECK_OFFERS(words, expected)                                                              \
    CHECK_SAYING(same_string(offered(words), expected), "%s: got \"%s\"", words, offered(words))

SystemTest(completion, bash_knows_verbs_options_and_files)
{
    CHECK_OFFERS("sta", "status start");
    CHECK_OFFERS("help rol", "rollback");
    CHECK_OFFERS("logs --f", "--follow");
    CHECK_OFFERS("--ver", "--version");
    write_text("some.conf", "");
    make_directory("somewhere");
    CHECK_OFFERS("check some.", "some.conf");
    CHECK_OFFERS("run --source some", "somewhere");
    CHECK_OFFERS("apply ''", "");
    CHECK_OFFERS("reload ''", "");
}

SystemTest(completion, bash_knows_the_apps_of_the_supervisor_that_the_line_names)
{
    put_module("app/m.so", 1, "");
    start_molt("apps = ({ name = \"web\"; module = \"app/m.so\"; },"
               "{ name = \"worker\"; command = \"true\"; start = \"manual\"; });");
    AWAIT_STATE("web", "running");
    CHECK_OFFERS("reload ''", "web worker");
    CHECK_OFFERS("logs -f -n 5 wo", "worker");
    CHECK_OFFERS("stop web wo", "worker");
    CHECK_OFFERS("reload web ''", "");
    CHECK_OFFERS("signal web HU", "HUP");
    CHECK_OFFERS("rollback web ''", status_text("web", "snapshot"));
    CHECK_OFFERS("--state-dir elsewhere reload ''", "");

    CHECK(setenv("MOLT_STATE_DIR", "elsewhere", 1) == 0);
    CHECK_OFFERS("reload --state-dir = state we", "web");
}

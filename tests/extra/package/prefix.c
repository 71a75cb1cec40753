#include "tests/extra/package/main_job.h"
#include "tests/support/terminal.h"

#define PREFIX BUILD_DIRECTORY "/tests/any prefix"

static void start_from(const char *prefix)
{
    build_module(prefix, "app/m.so", 1);
    launch_molt((struct molt_plan){
        .program = text("%s/bin/molt", prefix),
        .config = text("apps = ({ name = \"m\"; module = \"app/m.so\"; },"
                       "{ name = \"dashboard\"; module = \"%s/lib/molt/dashboard.so\";"
                       "  listen = [\"%s\"]; control = \"read\"; });",
                       prefix, free_address())});
    AWAIT_STATE("m", "running");
    AWAIT_STATE("dashboard", "running");
}

SystemTest(prefix, a_build_from_git_deploys_also_after_it_is_moved)
{
    CHECK_CONTAINS(read_text(PREFIX "/lib/systemd/system/molt.service"), PREFIX "/bin/molt");
    shell("cp -a '" PREFIX "' moved");
    const char *const prefixes[] = {PREFIX, sandbox_path("moved")};
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        start_from(prefixes[i]);
        check_deploy(prefixes[i], "app/m.so", 2);
        stop_molt();
    }
}

SystemTest(prefix, man_finds_the_pages_and_has_no_complaint)
{
    const char *const pages[] = {"molt", "molt.conf", "molt-module", "libmolt"};
    for (size_t i = 0; i < COUNT(pages); i++) {
        struct outcome shown = RUN("man", "--warnings", "-M", PREFIX "/share/man", pages[i]);
        CHECK_SAYING(shown.status == 0 && !*shown.err, "%s: %s", pages[i], shown.err);
        CHECK_CONTAINS(shown.out, text("%s - ", pages[i]));
    }
}

SystemTest(prefix, zsh_completes_verbs_options_and_apps)
{
    start_from(PREFIX);
    write_text(".zshrc", "fpath=('" PREFIX "/share/zsh/site-functions' $fpath)\n"
                         "autoload compinit && compinit -u -D\n"
                         "show() { print -r -- \"[$BUFFER]\" >>lines; BUFFER= }\n"
                         "zle -N show && bindkey -e && bindkey '^X' show\nPS1=ready:\n");
    struct terminal *terminal = open_terminal();
    struct launch launch = on_terminal(terminal);
    launch.env = WORDS(text("ZDOTDIR=%s", sandbox_path(".")), "MOLT_STATE_DIR=elsewhere");
    struct job *zsh = start_job(launch, WORDS("zsh", "--no-globalrcs"));
    EVENTUALLY(contains(screen(terminal), "ready:"));

    const char *const cases[][2] = {
        {"molt rollb", "molt rollback "},
        {"molt logs --fo", "molt logs --follow "},
        {"molt check molt.c", "molt check molt.conf "},
        {"molt --state-dir state logs -n 5 da", "molt --state-dir state logs -n 5 dashboard "},
        {"molt rollback --state-dir=state m ",
         text("molt rollback --state-dir=state m %s ", status_text("m", "snapshot"))},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        type_keys(terminal, text("%s\t\030", cases[i][0]));
        EVENTUALLY(screen(terminal) && occurrences(read_text("lines"), "\n") > i);
        CHECK_CONTAINS(read_text("lines"), text("[%s]", cases[i][1]));
    }
    hang_up(terminal);
    finish_job(zsh);
}

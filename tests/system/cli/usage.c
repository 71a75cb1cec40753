/* Help, spelling and usage errors: all that needs no supervisor. */
#include <fcntl.h>
#include <string.h>

#include "tests/support/harness.h"

/* As `molt --help` lists them. */
static struct strings listed_verbs(void)
{
    struct strings verbs = {0};
    const char *line = strstr(MUST("--help"), "Verbs:\n");
    CHECK(line);
    while (after_prefix(line = strchr(line, '\n') + 1, "  "))
        if (line[2] != ' ')
            strings_push(&verbs, copy_bytes(line + 2, strcspn(line + 2, " ")));
    CHECK(strings_contain(&verbs, "run") && strings_contain(&verbs, "shutdown"));
    return verbs;
}

static void check_refused(struct outcome outcome, const char *reason)
{
    CHECK_CONTAINS(outcome.err, reason);
    CHECK(outcome.status == 2 && !*outcome.out);
}

SystemTest(cli, every_verb_has_help_both_ways)
{
    AUTO_STRINGS struct strings verbs = listed_verbs();
    EACH_STRING (verb, &verbs) {
        const char *help = MUST(verb, "--help");
        CHECK_CONTAINS(help, text("Usage: molt %s", verb));
        CHECK(same_string(help, MUST("help", verb)));
    }
    CHECK(same_string(MUST("help"), MUST("-h")));
}

SystemTest(cli, every_verb_and_option_is_documented)
{
    const char *page = read_text(SOURCE_DIRECTORY "/docs/commands.md");
    AUTO_STRINGS struct strings verbs = listed_verbs();
    EACH_STRING (verb, &verbs) {
        CHECK_CONTAINS(page, text("### molt %s\n", verb));
        const char *options = strstr(MUST("help", verb), "Options:");
        for (const char *at = options; (at = strstr(at + 1, " --"));)
            CHECK_CONTAINS(page, text("%.*s", (int)strcspn(at + 1, " \n"), at + 1));
    }
}

SystemTest(cli, the_version_is_printed)
{
    CHECK(same_string(MUST("--version"), "molt " MOLT_VERSION "\n"));
}

SystemTest(cli, a_slip_gets_the_nearest_spelling)
{
    check_refused(VERB("stauts"), "did you mean \"status\"?");
    check_refused(VERB("help", "relaod"), "did you mean \"reload\"?");
    check_refused(VERB("reload", "web", "--froce"), "did you mean --force?");
    check_refused(VERB("tail", "web"), "did you mean \"logs\"?");
    check_refused(VERB("reread"), "did you mean \"apply\"?");
    check_refused(VERB("remove"), "`molt --help` lists them");
    check_refused(VERB("xylophone"), "`molt --help` lists them");
}

SystemTest(cli, bad_usage_is_status_2_before_any_supervisor_is_asked)
{
    check_refused(RUN("molt"), "a verb is missing");
    check_refused(VERB("call", "web"), "call needs APP METHOD");
    check_refused(VERB("status", "a", "b"), "does not expect \"b\"");
    check_refused(VERB("status", "--state-dir"), "needs a value");
    check_refused(VERB("status", "--state-dir="), "needs a value");
    check_refused(VERB("status", "--json=yes"), "takes no value");
    check_refused(VERB("status", "--system", "--state-dir", "x"), "give one");
    check_refused(VERB("--state-dir", "a", "status", "--state-dir", "b"), "twice");
    check_refused(VERB("hold", "web"), "hold needs APP -- COMMAND");
    check_refused(VERB("hold", "web", "--"), "no command after --");
    check_refused(VERB("run", "node", "server.js"), "a command goes after --");
    check_refused(VERB("run", "a.conf", "--", "true"), "not both");
    check_refused(VERB("run", "a.conf", "--listen", "80"), "--listen describes");
    check_refused(VERB("run"), "there is no molt.conf");
    write_text("shop/Procfile", "web: true\n");
    check_refused(VERB("run", "shop"), "To use the Procfile there");
    check_refused(VERB("signal", "web", "HOP"), "not a signal, such as HUP");
    check_refused(VERB("signal", "HUP", "web"), "\"web\" is not a signal");
    check_refused(VERB("call", "web", "m", "--timeout", "5"), "needs a duration");
    check_refused(VERB("call", "web", "m", "--domain", "x"), "not a domain's id");
    check_refused(VERB("data", "web", "--unset"), "needs APP and KEY");
    CHECK(!exists("state"));
}

SystemTest(cli, invalid_json_gets_a_hint_about_quoting)
{
    check_refused(VERB("call", "web", "greet", "{name: world}"), "single quotes");
    check_refused(VERB("data", "web", "key", "word"), "invalid JSON");
    check_refused(VERB("call", "web", "greet", "-"), "invalid JSON");
    check_refused(RUN("sh", "-c", "molt call web greet - </dev/zero"), "limit of 16 MiB");
}

SystemTest(cli, an_argument_cannot_drive_the_terminal)
{
    check_refused(VERB("\033]0;title\a"), "\\x1b]0;title\\x07");
}

SystemTest(cli, check_validates_and_starts_nothing)
{
    write_config("apps = ({ name = \"a\"; command = \"touch ran\"; });");
    CHECK_CONTAINS(MUST("check"), "molt.conf is valid: 1 app\n");
    CHECK_CONTAINS(MUST("check", sandbox_path(".")), "is valid");
    write_config("apps = ({ name = \"a\";\n comand = \"true\"; });");
    check_refused(VERB("check", "molt.conf"), "molt.conf:2");
    check_refused(VERB("run"), "molt.conf:2");
    check_refused(VERB("check", "absent.conf"), "absent.conf");
    CHECK(!exists("ran") && !exists("state"));
}

SystemTest(cli, output_that_cannot_be_written_is_a_failure)
{
    AUTO_CLOSE int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    struct outcome outcome = finish_job(start_verb((struct launch){.out = full}, WORDS("--help")));
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "cannot write");
}

#include <termios.h>

#include "tests/support/harness.h"
#include "tests/support/terminal.h"

#define CONTROL_C "\003"
#define CONTROL_Q "\021"
#define CONTROL_S "\023"
#define CONTROL_Z "\032"

/* Without a shell that does job control, the kernel would discard Ctrl-Z. */
static const char *const as_a_job[] = {"sh", "-mc", "\"$@\"; exit $?", "-", NULL};

static struct terminal *start_on_terminal(const char *const *wrapper, const char *const *arguments)
{
    struct terminal *terminal = open_terminal();
    struct molt_plan plan = {.arguments = arguments, .launch = on_terminal(terminal)};
    plan.launch.wrapper = wrapper;
    launch_molt(plan);
    return terminal;
}

static struct terminal *start_app(const char *const *wrapper, const char *behaviour)
{
    put_program("app", 1, behaviour);
    write_config("shutdown_timeout = \"1h\";"
                 "apps = ({ name = \"app\"; command = \"./app\"; stop_timeout = \"1h\"; });");
    struct terminal *terminal = start_on_terminal(wrapper, NULL);
    EVENTUALLY(journal_count("v1 run"));
    return terminal;
}

SystemTest(terminal, ctrl_c_is_one_orderly_stop)
{
    struct terminal *terminal = start_app(as_a_job, "stop=300ms,say:goodbye");
    type_keys(terminal, CONTROL_C);
    CHECK(await_molt_exit() == 0);
    CHECK(journal_count("v1 stop") == 1 && journal_count("v1 stopped") == 1);
    EVENTUALLY(contains(screen(terminal), "goodbye"));
}

SystemTest(terminal, a_second_ctrl_c_forces)
{
    struct terminal *terminal = start_app(as_a_job, "stop=hang");
    type_keys(terminal, CONTROL_C);
    EVENTUALLY(journal_count("v1 stop"));
    THROUGHOUT(300, !job_ended(current_molt()->job));
    type_keys(terminal, CONTROL_C);
    await_molt_exit();
    CHECK(journal_count("v1 stopped") == 0);
}

SystemTest(terminal, ctrl_z_suspends_nothing_and_says_so)
{
    struct terminal *terminal = start_app(as_a_job, "");
    type_keys(terminal, CONTROL_Z);
    EVENTUALLY(contains(screen(terminal), "suspend"));
    MUST("restart", "app");
    CHECK(!job_ended(current_molt()->job));
}

SystemTest(terminal, a_hang_up_is_an_orderly_stop)
{
    hang_up(start_app(NULL, "stop=100ms,say:unheard"));
    await_molt_exit();
    CHECK(journal_count("v1 stop") == 1 && journal_count("v1 stopped") == 1);
    CHECK_CONTAINS(MUST("logs", "app"), "unheard");
}

SystemTest(terminal, ctrl_s_stops_the_output_and_not_molt)
{
    struct terminal *terminal = start_app(as_a_job, "stop=say:goodbye");
    type_keys(terminal, CONTROL_S);
    MUST("restart", "app");
    type_keys(terminal, CONTROL_Q);
    EVENTUALLY(contains(screen(terminal), "goodbye"));
}

SystemTest(dev, a_save_restarts_in_the_source_and_never_falls_back)
{
    write_script("source/app", "echo \"one in $PWD\"; exec sleep 600");
    launch_molt((struct molt_plan){
        .arguments = WORDS("--dev", "--source", "source", "--name", "app", "--", "./app")});
    EVENTUALLY(contains(molt_output(), text("one in %s\n", sandbox_path("source"))));
    write_script("source/app", "echo broken; exit 1");
    EVENTUALLY(contains(molt_output(), "broken\n"));
    THROUGHOUT(500, occurrences(molt_output(), "| one in") == 1);
    CHECK(count_processes("sleep 600") == 0);
    write_script("source/app", "echo three; exec sleep 600");
    EVENTUALLY(contains(molt_output(), "three\n"));
    AWAIT_STATE("app", "running");
}

static void write_prompter(const char *prompt)
{
    write_script("source/app", text("[ -t 0 ] && [ -t 1 ] && printf '%s? '\n"
                                    "while read -r name; do echo \"%s, $name\"; done",
                                    prompt, prompt));
}

SystemTest(dev, a_lone_app_gets_the_terminal)
{
    write_prompter("hello");
    struct terminal *terminal =
        start_on_terminal(as_a_job, WORDS("--dev", "--source", "source", "--", "./app"));
    EVENTUALLY(contains(screen(terminal), "hello? "));
    type_keys(terminal, "Ada\n");
    EVENTUALLY(contains(screen(terminal), "hello, Ada"));

    write_prompter("welcome");
    EVENTUALLY(contains(screen(terminal), "welcome? "));
    type_keys(terminal, "Bob\n");
    EVENTUALLY(contains(screen(terminal), "welcome, Bob"));
    type_keys(terminal, CONTROL_C);
    CHECK(await_molt_exit() == 0);
}

SystemTest(dev, the_terminal_is_left_as_it_was_found)
{
    write_script("source/app", "stty raw -echo; echo in raw mode; exec sleep 600");
    struct terminal *terminal =
        start_on_terminal(NULL, WORDS("--dev", "--source", "source", "--", "./app"));
    EVENTUALLY(contains(screen(terminal), "in raw mode"));
    stop_molt();
    struct termios modes;
    CHECK(tcgetattr(terminal->keyboard, &modes) == 0);
    CHECK((modes.c_lflag & ECHO) && (modes.c_lflag & ICANON));
}

SystemTest(dev, several_apps_share_the_console)
{
    write_script("project/app", "[ -t 0 ] || echo no terminal; exec sleep 600");
    write_text("project/molt.conf", "apps = ({ name = \"a\"; command = \"./app\"; },"
                                    "        { name = \"b\"; command = \"./app\"; });");
    struct terminal *terminal = start_on_terminal(NULL, WORDS("--dev", "project/molt.conf"));
    EVENTUALLY(occurrences(screen(terminal), "|\033[0m no terminal") == 2);
}

#include "tests/system/import/importing.h"

static const char *import_text(const char *content)
{
    write_text("s.conf", content);
    return import("s.conf");
}

SystemTest(supervisord, a_file_means_the_same_however_it_was_saved)
{
    import_text("[program:a]\ncommand=x y\nautorestart=true\n");
    const char *clean = read_text("out/molt.conf");
    static const char *const variants[] = {
        "\xef\xbb\xbf[program:a]\r\ncommand=x y\r\nautorestart=true",
        "; note\n[Program:a] ; note\nCOMMAND : x y  # note\n\n# note\nAutoRestart = Yes\n",
        "  [ program: a ]\n  command=x\n    y\n  autorestart=1\n",
    };
    for (size_t i = 0; i < COUNT(variants); i++) {
        cr_assert_str_empty(import_text(variants[i]));
        cr_assert_str_eq(read_text("out/molt.conf"), clean);
    }
}

SystemTest(supervisord, what_has_no_counterpart_is_listed_with_its_line)
{
    const char *notes = import_text("[supervisord]\npidfile=/p\n"
                                    "[program:a]\ncommand=x\nexitcodes=0,2\nstdout_logfile=/l\n"
                                    "comand=y\nenvironment=A=b*\n"
                                    "[eventlistener:e]\ncommand=z\n"
                                    "[include]\nfiles=none/*\n");
    static const char *const expected[] = {
        "s.conf:2: pidfile",    "s.conf:5: exitcodes",   "s.conf:6: stdout_logfile",
        "s.conf:7: comand",     "s.conf:8: environment", "s.conf:9: [eventlistener:e]",
        "s.conf:11: [include]",
    };
    for (size_t i = 0; i < COUNT(expected); i++)
        CHECK_CONTAINS(notes, expected[i]);
    cr_assert_eq(occurrences(notes, "\n"), COUNT(expected));
    cr_assert_eq(imported()->app_count, 1);
}

SystemTest(supervisord, a_bad_file_prints_no_config_and_names_the_cause)
{
    static const char *const cases[][2] = {
        {"", "has no [section]"},
        {"web: serve\n", "s.conf:1: expected a [section]"},
        {"[program:a]\ncommand=x\noops\n", "s.conf:3: expected \"key = value\""},
        {"[program:a]\nuser=x\n", "s.conf:1: command: the program has none"},
        {"[program:a]\ncommand=sh -c 'a ; b'\n", "s.conf:2: command: a quote is never closed"},
        {"[program:a]\ncommand=date +%Y\n", "is written %%"},
        {"[program:a]\ncommand=%(ENV_NOT_SET)s\n", "needs the variable NOT_SET"},
        {"[program:a]\ncommand=%(here)d\n", "needs a number"},
        {"[program:a]\ncommand=x\nnumprocs=2\n", "s.conf:3: numprocs: more than one needs"},
        {"[program:a]\ncommand=x\nautostart=maybe\n", "neither true nor false"},
        {"[program:a]\ncommand=x\nstartsecs=1s\n", "not a whole number"},
        {"[program:a]\ncommand=x\nenvironment=A=u@h\n", "needs quotes"},
        {"[group:g]\nprograms=a\n", "s.conf:2: programs: there is no [program:a]"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_text("s.conf", cases[i][0]);
        struct outcome outcome = VERB("import", "s.conf");
        cr_assert(outcome.status == 2 && !*outcome.out, "%s", cases[i][0]);
        CHECK_CONTAINS(outcome.err, cases[i][1]);
    }
}

SystemTest(running, priorities_order_the_start_and_a_failure_holds_up_nothing)
{
    const char *notes = import_text("[DEFAULT]\ncommand=sleep 1000\nstartsecs=0\n"
                                    "[program:last]\nstopwaitsecs=60\n"
                                    "[program:db]\npriority=1\n"
                                    "[program:bad]\ncommand=false\npriority=2\nstartsecs=30\n"
                                    "[program:manual]\npriority=2\nautostart=false\n"
                                    "[group:g]\nprograms=second,first\npriority=3\n"
                                    "[program:second]\npriority=2000\n"
                                    "[program:first]\npriority=0\n");
    CHECK_CONTAINS(notes, "s.conf:7: priority: it starts before later programs, but stops");
    cr_assert_geq(imported()->shutdown_timeout, 60 * SECOND);
    launch_molt((struct molt_plan){.arguments = WORDS("out/molt.conf")});
    static const char *const order[] = {"db", "first", "second", "last"};
    for (size_t i = 0; i < COUNT(order); i++) {
        AWAIT_STATE(order[i], "running");
        CHECK(!i || status_number(order[i - 1], "domains.0.id") <
                        status_number(order[i], "domains.0.id"));
    }
}

SystemTest(supervisord, programs_inherit_from_the_daemon_and_keep_their_paths)
{
    import_text("[supervisord]\nuser=1234\numask=077\ndirectory=/d\nminfds=4096\nloglevel=warn\n"
                "[program:a]\ncommand=bin/x \033[31m\nstdout_logfile_maxbytes=1MB\n"
                "[program:b]\ncommand=./x\ndirectory=/e\nuser=99\n");
    cr_assert(!contains(read_text("out/molt.conf"), "\033"));
    const struct config *config = imported();
    const struct settings *a = app_named(config, "a"), *b = app_named(config, "b");
    cr_assert_str_eq(shown(&a->command), "/d/bin/x|\033[31m");
    cr_assert_str_eq(shown(&b->command), "/e/x");
    cr_assert(same_string(a->user, "1234") && same_string(b->user, "99") && b->umask == 077);
    cr_assert(a->limits[0].value == 4096 && a->log.size == 1 << 20);
    cr_assert_str_eq(config->log_level, "warning");
}

SystemTest(supervisord, names_are_made_to_fit_and_to_differ)
{
    const char *notes = import_text("[program:a]\ncommand=x\nprocess_name=main\n"
                                    "[program:b]\ncommand=x\nprocess_name=main\n"
                                    "[program:c@1]\ncommand=x\n[program:c+1]\ncommand=x\n");
    static const char *const names[] = {"a.main", "b.main", "c_1", "c_1-2"};
    const struct config *config = imported();
    for (size_t i = 0; i < COUNT(names); i++) {
        cr_assert_str_eq(config->apps[i]->name, names[i]);
        CHECK_CONTAINS(notes, text("is now called %s\n", names[i]));
    }
}

SystemTest(running, an_imported_program_that_cannot_start_fails_after_its_retries)
{
    import_text(
        "[program:bad]\ncommand=sh -c 'echo try >> tries; exit 1'\ndirectory=%(here)s\n"
        "startretries=2\nstartsecs=30\n"
        "[program:done]\ncommand=sh -c 'echo run >> runs'\ndirectory=%(here)s\nstartsecs=0\n");
    launch_molt((struct molt_plan){.arguments = WORDS("out/molt.conf")});
    AWAIT_STATE("bad", "failed");
    cr_assert_eq(occurrences(read_text("tries"), "try"), 3);
    AWAIT_STATE("done", "stopped");
    cr_assert_str_eq(read_text("runs"), "run\n");
}

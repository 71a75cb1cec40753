#include "tests/system/import/importing.h"

static void write_project(void)
{
    write_text("my app/Procfile",
               "# note\r\n"
               "web: echo \"$PS $PORT $GREETING $(cat released)\" > web.out && exec sleep 600\r\n"
               "worker: bin/work 'a b'\r\n"
               "release: echo done > released");
    write_script("my app/bin/work", "echo \"$PORT $1\" > worker.out; exec sleep 600");
    write_text("my app/.env", "export GREETING='hi there'\r\nPORT=3000\r\n");
}

SystemTest(procfile, an_import_saved_elsewhere_means_what_the_procfile_does)
{
    write_project();
    CHECK_CONTAINS(MUST("check", "my app/Procfile"), "3 apps");
    cr_assert_str_empty(import("my app/Procfile"));
    const char *seen[2];
    for (size_t i = 0; i < COUNT(seen); i++) {
        const struct config *config = i ? imported() : loaded("my app/Procfile");
        seen[i] = "";
        for (size_t j = 0; j < config->app_count; j++) {
            const struct settings *app = config->apps[j];
            seen[i] = text("%s%s %s %s %s %s %d\n", seen[i], app->name, shown(&app->command),
                           shown(&app->env), app->workdir, shown(&app->after), app->restart);
        }
    }
    cr_assert_str_eq(seen[0], seen[1]);
}

SystemTest(procfile, a_bad_procfile_is_refused_by_check_and_import_alike)
{
    static const char *const cases[][2] = {
        {"web: a\nweb sh: b\n", "Procfile:2: expected \"name: command\""},
        {"web:\n", "Procfile:1: expected"},
        {"# nothing\n", "has no \"name: command\" line"},
        {"web: a\nweb: b\n", "Procfile:2: app \"web\": the name is already used"},
        {"web: echo 'a\n", "a quote is never closed"},
    };
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        write_text("Procfile", cases[i / 2][0]);
        struct outcome outcome = VERB(i % 2 ? "import" : "check", "Procfile");
        cr_assert_eq(outcome.status, 2);
        CHECK_CONTAINS(outcome.err, cases[i / 2][1]);
    }
}

SystemTest(running, a_procfile_runs_with_its_env_and_ports_after_its_release)
{
    write_project();
    launch_molt((struct molt_plan){.arguments = WORDS("my app/Procfile")});
    EVENTUALLY(contains(read_text("my app/web.out"), "web.1 3000 hi there done\n"));
    EVENTUALLY(contains(read_text("my app/worker.out"), "3100 a b\n"));
    AWAIT_STATE("release", "stopped");
}

/* The import, against supervisord's own parser. */
#include <string.h>

#include "tests/system/import/importing.h"

static json_t *describe(const struct settings *app)
{
    static const char *const policies[] = {"always", "on-failure", "never"};
    json_t *env = json_object();
    EACH_STRING (variable, &app->env) {
        size_t length = strcspn(variable, "=");
        json_object_setn_new(env, variable, length, json_string(variable + length + 1));
    }
    return json_pack("{sososs?sosbsssIsisI}", "command", json_from_strings(&app->command), "env",
                     env, "workdir", app->workdir, "umask",
                     app->umask < 0 ? json_null() : json_integer(app->umask), "manual",
                     app->start == START_MANUAL, "restart", policies[app->restart], "ready",
                     (json_int_t)(app->ready_after / SECOND), "stop_signal", app->stop_signal,
                     "stop_timeout", (json_int_t)(app->stop_timeout / SECOND));
}

static void check_against_supervisord(const char *path)
{
    struct outcome oracle = RUN(
        "/usr/bin/python3", SOURCE_DIRECTORY "/tests/system/import/oracle.py", sandbox_path(path));
    cr_assert_eq(oracle.status, 0, "%s", oracle.err);
    json_t *processes = json_parsed(oracle.out);
    import(path);
    const struct config *config = imported();
    cr_assert_gt(config->app_count, 0);
    cr_assert_eq(config->app_count, json_object_size(processes));
    for (size_t i = 0; i < config->app_count; i++) {
        AUTO_JSON json_t *ours = describe(config->apps[i]);
        const json_t *theirs = json_object_get(processes, config->apps[i]->name);
        if (!json_equal(ours, theirs))
            cr_assert_fail("%s\nmolt:        %s\nsupervisord: %s", config->apps[i]->name,
                           json_shown(ours), json_shown(theirs));
    }
}

SystemTest(oracle, includes_groups_and_expansions_mean_what_they_do_to_supervisord)
{
    setenv("FROM_OUTSIDE", "out side", 1);
    write_text(
        "etc/supervisord.conf",
        "[supervisord]\n"
        "environment = SHARED=\"s%%%%\",BOTH=top\n"
        "[include]\n"
        "files = conf.d/*.ini\n"
        "   %(here)s/extra.conf\n"
        "[DEFAULT]\n"
        "stopwaitsecs = 7\n"
        "[group:pool]\n"
        "programs = worker, a-name-that-is-longer-than-the-fifty-bytes-of-inih\n"
        "[program:web]\n"
        "Command: /bin/serve \"%(ENV_FROM_OUTSIDE)s\" %(ENV_OWN)s %(ENV_SHARED)s 100%% ; why\n"
        "\t--next-line 'a;b' a#b $HOME # why\n"
        "; between\n"
        "\n"
        "  \"last\n\n  line\"\n"
        "ENVIRONMENT=OWN=\"a,b=c\",\n"
        "    BOTH='it\"s', URL=http://h:1/x,EMPTY=\"\",HOST=%(host_node_name)s,\n"
        "directory=%(here)s\n"
        "autorestart=TRUE\n"
        "umask=027\n"
        "stopsignal=quit\n"
        "startsecs=90\n");
    write_text(
        "etc/conf.d/a.ini",
        "[program:worker]\n"
        "  command=work %(here)s %(group_name)s %(process_num)3d/%(numprocs)s %(program_name).2s\n"
        "  process_name=%(program_name)s_%(process_num)02d\n"
        "  numprocs=3\n"
        "  numprocs_start=9\n"
        "  environment=N=\"%(process_num)d\"\n"
        "[program:a-name-that-is-longer-than-the-fifty-bytes-of-inih]\n"
        "command=echo é\n"
        "autostart=no\n"
        "autorestart=false\n"
        "startsecs=0\n");
    write_text("etc/extra.conf",
               text("[program:long]\ncommand=x %09000d\n[program:web]\nstopwaitsecs=1\n", 0));
    check_against_supervisord("etc/supervisord.conf");
}

static void add_noise(struct buffer *out, unsigned *seed, const char *letters)
{
    for (int count = rand_r(seed) % 5; count > 0; count--)
        buffer_add(out, letters + (size_t)rand_r(seed) % strlen(letters), 1);
}

static void add_random_word(struct buffer *out, unsigned *seed)
{
    static const char *const pieces[][3] = {
        {"'", "a \"\\$*,=", "'"},     {"\"", "a '$*,=", "\""}, {"a", "b$*|&;#~=", ""},
        {"\"\\\\\\\"\\a", "a", "\""}, {"\\ \\'", "a", ""},     {"a\n  ", "a", "b"},
    };
    for (int count = 1 + rand_r(seed) % 3; count > 0; count--) {
        const char *const *piece = pieces[(size_t)rand_r(seed) % COUNT(pieces)];
        buffer_add_string(out, piece[0]);
        add_noise(out, seed, piece[1]);
        buffer_add_string(out, piece[2]);
    }
}

SystemTest(oracle, random_commands_and_environments_are_split_as_supervisord_splits_them)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_add_string(&file, "[supervisord]\n");
    unsigned seed = 1;
    for (int program = 0; program < 300; program++) {
        buffer_format(&file, "[program:p%d]\ncommand=x", program);
        for (int word = 0; word < 2; word++) {
            buffer_add_string(&file, " ");
            add_random_word(&file, &seed);
        }
        buffer_add_string(&file, "\nenvironment=A=a");
        add_noise(&file, &seed, "b/.+-():\"'");
        buffer_add_string(&file, " , B=\"");
        add_noise(&file, &seed, "b '\\,=$");
        buffer_add_string(&file, "\",C='");
        add_noise(&file, &seed, "b\"\\,=#;");
        buffer_add_string(&file, "'\n");
    }
    write_text("s.conf", file.bytes);
    check_against_supervisord("s.conf");
}

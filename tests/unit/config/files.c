#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/config/loading.h"

static const char *names_in(const struct config *config)
{
    AUTO_STRINGS struct strings names = {0};
    for (size_t i = 0; i < config->app_count; i++)
        strings_add(&names, config->apps[i]->name);
    return shown(&names);
}

static void write_app(const char *path, const char *name, const char *more)
{
    write_text(path, text("apps = ({ name = \"%s\"; command = \"x\"; });\n%s", name, more));
}

ConfigTest(files, relative_paths_start_at_the_file)
{
    const struct settings *lone =
        load_app("module = \"lib/m.so\"; probe_path = \"p\"; listen = \"unix:s\";");
    cr_assert(lone->lone);
    check_text(lone->source, sandbox_path("lib"));
    check_text(lone->module, "m.so");
    check_text(shown(&lone->probe_path), sandbox_path("p"));
    check_text(shown(&lone->listen), text("unix:%s", sandbox_path("s")));

    const struct settings *plain = load_app("command = \"./x ./y\"; workdir = \"w\";");
    check_text(shown(&plain->command), text("%s|./y", sandbox_path("x")));
    check_text(plain->workdir, sandbox_path("w"));
    check_text(load_app("command = \"bin/x $A\";")->command.items[2],
               text("%s $A", sandbox_path("bin/x")));
}

ConfigTest(files, with_a_source_the_program_and_workdir_start_there)
{
    const struct settings *app =
        load_app("source = \"s\"; command = \"./x\"; workdir = \"w\"; persist = \"u/=up\";");
    check_text(app->source, sandbox_path("s"));
    check_text(shown(&app->command), "./x");
    check_text(app->workdir, "w");
    check_text(shown(&app->persist), text("u/=%s", sandbox_path("up")));
    app = load_app("source = \"/s\"; module = \"/s/lib/m.so\";");
    cr_assert(!app->lone);
    check_text(app->module, "lib/m.so");
}

ConfigTest(files, includes_are_read_in_order_and_each_file_once)
{
    write_app("we[i]rd/molt.conf", "main",
              "include = [\"conf.d/*\", \"*.conf\", \"none/*.conf\"];");
    write_app("we[i]rd/conf.d/2", "two", "include = \"../molt.conf\";");
    write_app("we[i]rd/conf.d/1", "one", "");
    make_directory("we[i]rd/conf.d/old");
    const struct config *config = load_file("we[i]rd/molt.conf");
    check_text(names_in(config), "main|one|two");
    check_text(config->apps[1]->home, sandbox_path("we[i]rd/conf.d"));
    cr_assert(strings_contain(&config->files, sandbox_path("we[i]rd/conf.d/1")));
    cr_assert(strings_contain(&config->files, sandbox_path("we[i]rd/none/*.conf")));

    write_app("first", "first", "");
    check_text(names_in(load("include = \"first\"; apps = ({ name = \"a\"; command = \"x\"; });")),
               "first|a");
}

ConfigTest(files, an_error_in_an_include_names_the_right_file)
{
    check_refused("\ninclude = \"gone.conf\";", "molt.conf:2: cannot include");
    write_app("d/a.conf", "a", "log_level = \"debug\";");
    check_refused("include = \"d\";", "is a directory");
    check_refused("include = \"d/*\";", "a.conf:2: log_level belongs in the main file");
    write_app("d/a.conf", "a", "");
    write_app("d/b.conf", "a", "");
    check_refused("include = \"d/*\";", text("already used at %s:1", sandbox_path("d/a.conf")));
    check_refused("include = \"d/a.conf\";\ndefaults = { user = \"no-such-user\"; };",
                  "molt.conf:2: app \"a\": user:");
}

ConfigTest(files, defaults_merge_by_member_and_skip_apps_that_they_do_not_fit)
{
    write_text("d/a.conf",
               "defaults = { log = { keep = 2; }; env = \"B=2\"; };\n"
               "apps = ({ name = \"web\"; command = \"x\"; listen = 80; env = \"A=3\"; },"
               "{ name = \"own\"; command = \"x\"; listen = 81; health = { command = \"c\"; }; },"
               "{ name = \"off\"; command = \"x\"; listen = 82; health = false; on_event = []; },"
               "{ name = \"job\"; command = \"x\"; log = { size = \"2kB\"; }; });");
    struct settings **apps =
        load("include = \"d/*\"; defaults = { workdir = \"w\"; env = \"A=1\"; standby = 1;"
             "log = { size = \"1kB\"; }; health = { http = \"/\"; every = \"2s\"; }; on_event = "
             "\"e\"; };")
            ->apps;
    check_text(apps[0]->workdir, sandbox_path("w"));
    check_text(shown(&apps[0]->env), "A=1|B=2|A=3");
    cr_assert(apps[0]->log.size == 1024 && apps[0]->log.keep == 2 && !apps[0]->standby);
    cr_assert(apps[0]->health.http && apps[0]->on_event.command.count);
    cr_assert(!apps[1]->health.http && apps[1]->health.every == 2 * SECOND);
    cr_assert(!apps[2]->health.http && !apps[2]->on_event.command.count);
    cr_assert(!apps[3]->health.http && apps[3]->log.size == 2048 && apps[3]->log.keep == 2);
    check_refused("defaults = { listen = 80; };", "not in defaults");
}

ConfigTest(files, an_env_file_is_read_as_people_save_it)
{
    write_text(
        ".env",
        "\xef\xbb\xbf"
        "# note\r\nexport A=1\r\n\r\n  B = two words # why\r\nC=\"a\\n\\\"b\\\" # c\" # d\r\n"
        "D='$x\\n'\r\nE=\r\nF=#fff\r\nG=\"one\r\ntwo\"\r\nH= # none\r\nexport=a=b");
    check_text(shown(&load_app("command = \"x\"; env_file = \".env\"; env = \"A=2\";")->env),
               "A=1|B=two words|C=a\n\"b\" # c|D=$x\\n|E=|F=#fff|G=one\ntwo|H=|export=a=b|A=2");

    static const struct refusal refusals[] = {
        {"A=1\nsecret", ".env:2: expected NAME=value"},
        {"A=1\nB=\"secret\nC=3", ".env:2: this value's quote is never closed"},
        {"A='secret's'", ".env:1: text follows"},
    };
    for (size_t i = 0; i < COUNT(refusals); i++) {
        write_text(".env", refusals[i].written);
        check_app_refused("command = \"x\"; env_file = \".env\";", refusals[i].error);
        cr_expect(!contains(file_error("molt.conf"), "secret"));
    }
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    check_app_refused("command = \"x\"; env_file = \"pipe\";", "not a regular file");
}

ConfigTest(files, root_reads_no_env_file_that_a_links_owner_could_not)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    write_text("private/env", "A=1");
    cr_assert(symlink("private/env", "file") == 0 && symlink("private", "directory") == 0);
    check_text(shown(&load_app("command = \"x\"; env_file = \"file\";")->env), "A=1");
    cr_assert(lchown("file", 1234, 0) == 0 && lchown("directory", 1234, 0) == 0);
    check_app_refused("command = \"x\"; env_file = \"file\";", "a link of user 1234");
    check_app_refused("command = \"x\"; env_file = \"directory/env\";", "a link of user 1234");
    cr_assert_eq(chown("private/env", 1234, 0), 0);
    check_text(shown(&load_app("command = \"x\"; env_file = \"directory/env\";")->env), "A=1");
}

ConfigTest(files, a_procfile_gets_its_env_and_ports)
{
    unsetenv("PORT");
    write_text("Procfile", "\xef\xbb\xbf"
                           "# note\r\nweb: serve ${PORT:-1}\r\n\r\n job :bin/job -v ");
    struct settings **apps = load_file("Procfile")->apps;
    check_text(shown(&apps[0]->command), "/bin/sh|-c|serve ${PORT:-1}");
    check_text(shown(&apps[0]->env), "PORT=5000|PS=web.1");
    check_text(shown(&apps[1]->command), text("%s|-v", sandbox_path("bin/job")));
    check_text(apps[1]->workdir, sandbox_path("."));
    setenv("PORT", "7000", 1);
    check_text(shown(&load_file("Procfile")->apps[1]->env), "PORT=7100|PS=job.1");
    write_text(".env", "export PORT=3000");
    check_text(shown(&load_file("Procfile")->apps[1]->env), "PORT=3000|PORT=3100|PS=job.1");

    write_text("Procfile.dev", "web: x\nrelease: migrate");
    apps = load_file("Procfile.dev")->apps;
    cr_assert(apps[1]->restart == RESTART_NEVER && strings_contain(&apps[0]->after, "release"));
    write_text("a.Procfile", "web: x\nweb sh: y");
    cr_assert(contains(file_error("a.Procfile"), "a.Procfile:2: expected \"name: command\""));
}

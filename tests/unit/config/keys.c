#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "supervisor/config/keys.h"
#include "tests/unit/config/loading.h"

ConfigTest(keys, a_plain_command_gets_the_defaults)
{
    const struct config *config = load("apps = ({ name = \"molt\"; command = \"x\"; });");
    const struct settings *app = config->apps[0];
    cr_assert(!config->watch_config && config->shutdown_timeout == 30 * SECOND);
    check_text(config->log_level, "info");
    check_text(app->home, sandbox_path("."));
    cr_assert(!app->source && !app->workdir && !app->user && !app->data && app->umask == -1);
    cr_assert(app->instances == 1 && app->keep == 5 && app->stop_signal == SIGTERM);
    cr_assert(app->ready_after == SECOND && app->swap == SWAP_REPLACE);
    cr_assert(app->idle == NEVER && app->watchdog == NEVER && app->recycle.every == NEVER);
    cr_assert(app->backoff.min == 100 && app->backoff.max == 30 * SECOND && !app->give_up);
    cr_assert(app->log.size == 10 << 20 && app->log.timestamps && app->socket_mode == 0660);
}

ConfigTest(keys, some_defaults_depend_on_other_keys)
{
    const struct settings *server = load_app("command = \"x\"; listen = 80;");
    cr_assert(!server->ready_after && server->swap == SWAP_OVERLAP);
    cr_assert_eq(server->sockets, SOCKETS_BIND);
    const struct settings *module = load_app("module = \"m.so\";");
    cr_assert(!module->ready_after && module->sockets == SOCKETS_INHERIT && module->watching);
    const struct settings *notifier = load_app("command = \"x\"; ready = \"notify\";");
    cr_assert(notifier->ready_notify && !notifier->ready_after);
    cr_assert_eq(load_app("command = \"x\"; backoff = { min = \"1m\"; };")->backoff.max, MINUTE);
    cr_assert_eq(load_app("command = \"x\"; backoff = { max = \"9ms\"; };")->backoff.min, 9);
}

ConfigTest(keys, values_reach_their_fields)
{
    const struct settings *app = load_app(
        "source = \"/s\"; command = \"x\"; watch = false; umask = \"027\"; stop_signal = "
        "\"sigquit\";"
        "limits = { as = \"2GB\"; core = \"unlimited\"; nofile = 4096; }; restart = \"on-failure\";"
        "recycle = { at = [\"3:30\", \"23:59:59\"]; memory = \"1.5kB\"; every = \"1h30m\"; };"
        "persist = [\"./up//\", \"db=/var/db\"]; log = { format = \"json\"; }; user = 12345;"
        "on_event = { command = \"tell me\"; events = \"rolled-back\"; }; control = \"read\";");
    cr_assert(!app->watching && app->umask == 027 && app->stop_signal == SIGQUIT);
    cr_assert(app->limit_count == 3 && app->limits[0].value == UINT64_C(2) << 30);
    cr_assert(app->limits[1].resource == RLIMIT_CORE && app->limits[1].value == UINT64_MAX);
    cr_assert(app->restart == RESTART_ON_FAILURE && app->log.format == LOG_JSON);
    cr_assert(app->recycle.memory == 1536 && app->recycle.every == 90 * MINUTE);
    cr_assert_eq(app->control, CONTROL_READ);
    check_text(shown(&app->recycle.at), "03:30:00|23:59:59");
    check_text(shown(&app->persist), "up/|db=/var/db");
    check_text(shown(&app->on_event.command), "tell|me");
    check_text(shown(&app->on_event.events), "rolled-back");
    check_text(app->user, "12345");
}

ConfigTest(keys, a_typo_gets_its_line_and_the_nearest_spelling)
{
    check_app_refused("comand = \"x\";",
                      "molt.conf:2: app \"a\": unknown key \"comand\"; did you mean \"command\"?");
    check_app_refused("recycle = {\nevry = \"1h\"; };",
                      ":3: app \"a\": unknown key \"recycle.evry\"; did you mean \"every\"?");
    check_app_refused("Listen = 80;", "did you mean \"listen\"?");
    check_app_refused("directory = \"/\";", "did you mean \"workdir\"?");
    check_app_refused("max_memory_restart = \"1G\";", "did you mean \"recycle.memory\"?");
    check_app_refused("environment = [];", "did you mean \"env\"?");
    check_app_refused("restart = \"on_failure\";", "did you mean \"on-failure\"?");
    check_app_refused("on_event = { events = [\"crash\"]; };", "did you mean \"crashed\"?");
    check_refused("\naps = ();", "molt.conf:2: unknown key \"aps\"; did you mean \"apps\"?");
    check_refused("defaults = {\nsetle = \"1s\"; };", "molt.conf:2: unknown key \"setle\"");
    check_refused("user = \"root\";", "belongs in an app");
}

ConfigTest(keys, a_bad_value_is_named_with_its_line)
{
    static const struct refusal refusals[] = {
        {"settle = 10;", "settle must be a duration such as"},
        {"settle = \"10\";", "not \"10\""},
        {"start_timeout = \"0s\";", "must be more than 0"},
        {"instances = 0;", "0 is not from 1 to 1024"},
        {"instances = 1025;", "1025 is not from 1 to 1024"},
        {"instances = 1.5;", "must be a whole number"},
        {"keep = -1;", "-1 is not from 0"},
        {"critical = \"yes\";", "must be true or false"},
        {"umask = 22;", "an octal string"},
        {"umask = \"089\";", "an octal string"},
        {"stop_signal = \"STAHP\";", "must be a signal"},
        {"limits = { locks = 1; };", "unknown key \"limits.locks\""},
        {"limits = { nofile = -1; };", "limits.nofile must be"},
        {"log = 1;", "log must be a group"},
        {"env = [\"A\"];", "expected \"NAME=value\""},
        {"env = { A = \"1\"; };", "not a group"},
        {"env = [[\"A=1\"]];", "not a list"},
        {"source = \"~/web\";", "\"~\" is not expanded"},
        {"source = \"\";", "source: it is empty"},
        {"listen = \"example.org:80\";", "must be an IPv4 address"},
        {"listen = [1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17];", "at most 16"},
        {"health = \"healthz\";", "must be a path"},
        {"health = \"/a\\r\\nX: 1\";", "no spaces or control characters"},
        {"health = { http = \"/\"; headers = [\"A: 1\\r\\nB: 2\"]; };", "no control characters"},
        {"recycle = { at = \"24:00\"; };", "a list of times"},
        {"persist = [\"a/../../b\"];", "inside the source"},
        {"scratch = [\"/tmp\"];", "inside the source"},
        {"scratch = [\"./\"];", "inside the source"},
        {"prepare = \"echo 'a\";", "a quote is never closed"},
        {"on_event = \" \";", "it is empty"},
        {"after = \"../x\";", "cannot name an app"},
        {"user = \"no-such-user\";", "there is no user \"no-such-user\""},
        {"group = \"no-such-group\";", "there is no group"},
        {"log = false;", "log cannot be turned off"},
        {"backoff = false;", "backoff cannot be turned off"},
        {"workdir = \"~\";", "is not expanded"},
        {"env_file = \"/no/such\";", "cannot open /no/such"},
        {"restart = \"\\x1b[2J\";", "\"\\x1b[2J\""},
    };
    for (size_t i = 0; i < COUNT(refusals); i++) {
        check_app_refused(text("command = \"x\";\n%s", refusals[i].written), refusals[i].error);
        cr_expect(contains(file_error("molt.conf"), "molt.conf:3: "), "%s", refusals[i].written);
    }
    check_refused(text("apps = ({ name = \"%065d\"; command = \"x\"; });", 0), "up to 64");
    check_refused("apps = ({ name = \".a\"; command = \"x\"; });", "cannot name an app");
    check_refused("control_group = \"no-such-group\";", "there is no group");
}

ConfigTest(keys, keys_that_make_no_sense_together_are_refused)
{
    static const struct refusal refusals[] = {
        {"", "needs a module or a command"},
        {"command = [];", "needs a module or a command"},
        {"command = \"x\"; module = \"m.so\";", "not both"},
        {"command = \"x\"; standby = 1;", "standby needs a module"},
        {"command = \"x\"; recycle = { calls = 1; };", "recycle.calls needs a module"},
        {"command = \"x\"; health = { method = \"m\"; };", "health.method needs a module"},
        {"command = \"x\"; health = \"/\";", "molt.conf:2: app \"a\": health.http needs listen"},
        {"command = \"x\"; health = { every = \"1s\"; };", "needs a check"},
        {"module = \"m.so\"; health = { method = \"m\"; command = \"c\"; };", "only one of"},
        {"command = \"x\"; persist = \"a\";", "persist needs a source"},
        {"command = \"x\"; prepare = \"a\";", "prepare needs a source"},
        {"command = \"x\"; start = \"on-demand\";", "needs listen or a module"},
        {"command = \"x\"; idle = \"1m\";", "needs listen or a module"},
        {"command = \"x\"; listen = \"unix:s\";", "needs sockets = \"inherit\""},
        {"command = \"x\"; listen = 80; socket_mode = \"0600\";", "needs a \"unix:\" address"},
        {"module = \"m.so\"; listen = 80; sockets = \"bind\";", "is for commands"},
        {"command = \"x\"; follows = \"b\"; source = \"s\";", "source cannot go with follows"},
        {"command = \"x\"; ready = \"2m\";", "shorter than start_timeout"},
        {"command = \"x\"; backoff = { min = \"2s\"; max = \"1s\"; };", "longer than backoff.max"},
        {"source = \"/s\"; module = \"/t/m.so\";", "must lie inside the source"},
        {"source = \"/s\"; module = \"../m.so\";", "must lie inside the source"},
        {"source = \"s\"; command = \"x\"; persist = [\"a/\", \"a-b\"]; scratch = \"a/b\";",
         "\"a\" and \"a/b\" overlap"},
    };
    for (size_t i = 0; i < COUNT(refusals); i++)
        check_app_refused(refusals[i].written, refusals[i].error);
    check_refused("apps = ({ command = \"x\"; });", "needs a name");
}

Test(keys, signals_go_by_any_of_their_names)
{
    cr_assert(signal_from_name("TERM") == SIGTERM && signal_from_name("SIGTERM") == SIGTERM);
    cr_assert(signal_from_name("term") == SIGTERM && signal_from_name("15") == SIGTERM);
    cr_assert_eq(signal_from_name("RTMIN+3"), SIGRTMIN + 3);
    cr_assert(!signal_from_name("") && !signal_from_name("-1") && !signal_from_name("999"));
}

static void check_documented(const char *manual, const struct config_key *table)
{
    EACH_KEY (key, table) {
        const char *row = strstr(manual, text("\n| `%s` |", key->name));
        cr_assert(row, "docs/settings.md has no row for %s", key->name);
        const char *cell = strchr(row + 2, '|') + 2;
        cr_expect(!key->fallback || after_prefix(cell, text("`%s` |", key->fallback)) ||
                      after_prefix(cell, text("`\"%s\"` |", key->fallback)),
                  "docs/settings.md does not give the default of %s", key->name);
    }
}

ConfigTest(keys, the_manual_lists_every_key_with_its_default)
{
    const char *manual = read_text(SOURCE_DIRECTORY "/docs/settings.md");
    check_documented(manual, app_keys);
    check_documented(manual, top_keys);
}

ConfigTest(keys, the_sample_config_is_valid_with_and_without_its_examples)
{
    const char *sample = read_text(SOURCE_DIRECTORY "/etc/molt.conf");
    cr_assert_eq(load(sample)->app_count, 0);
    /* Prose has a space after its "#", and an example has none. */
    char *active = until_test_ends(copy_string(sample));
    for (char *at = active; (at = strstr(at, "\n#")); at++)
        if (at[2] != ' ' || at[3] == ' ')
            at[1] = ' ';
    cr_assert_eq(load(active)->app_count, 3);
}

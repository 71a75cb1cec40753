#include "tests/unit/config/loading.h"

ConfigTest(stored, the_text_gives_the_same_settings_without_any_file)
{
    write_text(".env", "A=\xff");
    const struct settings *app =
        load_app("module = \"d\\xfe/m.so\"; env_file = \".env\"; env = \"B=2\"; listen = 80;"
                 "health = \"/\"; data = { z = 1; a = 2; }; limits = { nofile = 9; };");
    remove_tree(".env");
    char *error = NULL;
    struct settings *again = settings_parse(app->text, &error);
    cr_assert(again, "%s", error);
    check_text(again->text, app->text);
    check_text(again->source, sandbox_path("d\xfe"));
    check_text(again->data, app->data);
    check_text(shown(&again->env), "A=\xff|B=2");
    cr_assert(again->lone && again->limit_count == 1 && same_string(again->health.http, "/"));
    settings_drop(again);
}

ConfigTest(stored, the_text_ignores_how_the_app_was_written)
{
    const char *first = load_app("command = \"x y\"; listen = 80; health = \"/\";")->text;
    check_text(
        load_app("health = { http = \"/\"; }; listen = [\"80\"]; command = [\"x\", \"y\"];")->text,
        first);
    json_t *origin = json_pack("{s{sssssiss}ss}", "app", "name", "a", "command", "x y", "listen",
                               80, "health", "/", "home", sandbox_path("."));
    check_text(load_origin(origin)->apps[0]->text, first);
}

/* Never change this text: state directories hold its like. */
Test(stored, the_text_of_the_first_release_parses_and_so_do_unknown_keys)
{
    char *error = NULL;
    struct settings *app = settings_parse(
        "{\"_dev\":false,\"_env\":[\"A=1\"],\"_home\":\"/h\",\"command\":[\"x\"],\"env\":[\"B=2\"],"
        "\"env_file\":[\"/h/"
        ".env\"],\"from_the_future\":1,\"health.every\":\"2s\",\"health.http\":\"/\","
        "\"listen\":[\"80\"],\"name\":\"a\",\"source\":\"/s\",\"user\":\"long-gone\"}",
        &error);
    cr_assert(app, "%s", error);
    cr_assert(app->env.count == 2 && app->health.every == 2 * SECOND &&
              same_string(app->home, "/h"));
    settings_drop(app);
    cr_assert(!settings_parse("[", &error) && !settings_parse("{}", &error));
    free(error);
}

ConfigTest(stored, a_refresh_reads_the_env_file_again)
{
    write_text(".env", "A=1\nB=1");
    const struct settings *app = load_app("command = \"x\"; env_file = \".env\";");
    write_text(".env", "A=2");
    char *error = NULL;
    struct settings *fresh = settings_refresh(app, &error);
    check_text(shown(&fresh->env), "A=2");
    cr_assert_str_neq(fresh->text, app->text);
    settings_drop(fresh);
    remove_tree(".env");
    cr_assert(!settings_refresh(app, &error) && contains(error, "cannot open"));
    free(error);
}

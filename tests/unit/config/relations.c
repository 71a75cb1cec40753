#include "tests/unit/config/loading.h"

static const char *three_apps(const char *a, const char *b, const char *c)
{
    return text(
        "apps = ({ name = \"a\"; command = \"x\"; %s },\n{ name = \"b\"; command = \"x\"; %s },\n"
        "{ name = \"web\"; command = \"x\"; %s });",
        a, b, c);
}

ConfigTest(relations, a_cycle_is_spelled_out)
{
    check_refused(three_apps("after = \"a\";", "", ""), "cycle: a -> a");
    check_refused(
        three_apps("after = \"b\";", "after = \"web\"; source = \"s\";", "follows = \"b\";"),
        "molt.conf:2: app \"b\": after and follows form a cycle: b -> web -> b");
    cr_assert_eq(load(three_apps("after = [\"b\", \"web\"];", "after = \"web\";", ""))->app_count,
                 3);
}

ConfigTest(relations, a_leader_exists_and_has_snapshots_of_its_own)
{
    check_refused(three_apps("after = \"wbe\";", "", ""), "no app \"wbe\"; did you mean \"web\"?");
    check_refused(three_apps("follows = \"z\";", "", ""), "follows: there is no app \"z\"");
    check_refused(three_apps("follows = \"b\";", "", ""), "has no source");
    check_refused(three_apps("follows = \"b\";", "source = \"s\"; shadow_copy = false;", ""),
                  "shadow_copy = false");
    check_refused(three_apps("follows = \"b\";", "follows = \"web\";", "source = \"s\";"),
                  "itself follows");
    const struct settings *follower =
        load(three_apps("follows = \"b\"; workdir = \"w\";", "source = \"s\";", ""))->apps[0];
    cr_assert(!follower->source && !follower->lone && same_string(follower->workdir, "w"));
}

static const char *listening(const char *const pair[2])
{
    static const char keys[] = "sockets = \"inherit\"; listen = \"%s\";";
    return three_apps(text(keys, pair[0]), text(keys, pair[1]), "");
}

ConfigTest(relations, two_apps_cannot_share_an_address)
{
    static const char *const clashing[][2] = {
        {"80", "80"},
        {"80", "[::1]:80"},
        {"127.0.0.2:80", "80"},
        {"*:80", "127.0.0.1:80"},
        {"localhost:80", "127.0.0.1:80"},
        {"[::1]:80", "[::]:80"},
        {"unix:s", "unix:./s"},
    };
    static const char *const distinct[][2] = {
        {"80", "81"},
        {"127.0.0.1:80", "127.0.0.2:80"},
        {"*:80", "[::]:80"},
        {"unix:s", "unix:t"},
    };
    for (size_t i = 0; i < COUNT(clashing); i++)
        check_refused(listening(clashing[i]), "is already taken by app \"a\"");
    for (size_t i = 0; i < COUNT(distinct); i++)
        cr_assert_eq(load(listening(distinct[i]))->app_count, 3);
}

ConfigTest(relations, a_chain_as_long_as_the_limit_loads)
{
    AUTO_BUFFER struct buffer apps = {0};
    for (int i = 1; i < 20000; i++)
        buffer_format(&apps, "{ name = \"a%d\"; command = \"x\"; after = \"a%d\"; },\n", i, i + 1);
    buffer_add_string(&apps, "{ name = \"a20000\"; command = \"x\"; }");
    cr_assert_eq(load(text("apps = (%s);", apps.bytes))->app_count, 20000);
    check_refused(text("apps = (%s, { name = \"z\"; command = \"x\"; });", apps.bytes),
                  "at most 20000 apps");
}

ConfigTest(relations, dev_runs_everything_in_its_source)
{
    write_text("molt.conf", three_apps("follows = \"b\";",
                                       "source = \"s\"; exclude = \"tmp\"; listen = 80;", ""));
    struct settings **apps =
        load_origin(json_pack("{sssb}", "file", sandbox_path("molt.conf"), "dev", true))->apps;
    for (size_t i = 0; i < 3; i++) {
        cr_assert(apps[i]->dev && !apps[i]->shadow_copy && apps[i]->swap == SWAP_REPLACE);
        cr_assert(!apps[i]->settle && !apps[i]->probation && !apps[i]->drain && !apps[i]->follows);
    }
    check_text(apps[0]->source, sandbox_path("s"));
    check_text(shown(&apps[0]->exclude), "tmp");
    check_text(apps[2]->source, sandbox_path("."));
    cr_assert(apps[2]->ready_after == 1 && apps[1]->ready_after == 0);
}

/* The fleet's keys, settings and verb: all that needs no etcd. */
#include <sys/stat.h>

#include "tests/support/harness.h"

static const char *config_with(const char *control, const char *data)
{
    return text("apps = ({ name = \"fleet\"; module = \"plugin/fleet.so\"; control = \"%s\";\n"
                "          restart = \"never\"; data = { %s }; });",
                control, data);
}

SystemTest(fleet, keygen_makes_a_private_key_and_never_replaces_one)
{
    CHECK_CONTAINS(MUST("fleet", "keygen", "key"), "key.pub is the public key");
    struct stat status;
    CHECK(stat("key", &status) == 0 && (status.st_mode & 0777) == 0600);
    const char *secret = read_text("key");
    struct outcome again = VERB("fleet", "keygen", "key");
    CHECK_CONTAINS(again.err, "cannot create key: File exists");
    CHECK(again.status == 1 && same_string(read_text("key"), secret));

    CHECK(VERB("fleet", "keygen").status == 2 && VERB("fleet", "deploy").status == 2);
    CHECK(VERB("fleet", "rollback", "web", "last").status == 2);
}

SystemTest(fleet, bad_settings_are_rejected_with_their_cause)
{
    copy_file(BUILD_DIRECTORY "/lib/molt/fleet.so", "plugin/fleet.so");
    MUST("fleet", "keygen", "key");
    const char *etcd = text("etcd = { endpoints = [\"http://%s\"]; };", free_address());
    const char *places = text("%s store = { url = \"%s\"; };", etcd, sandbox_path("."));
    const char *node = text("%s follow = [\"web\"];", places);
    const char *const cases[][2] = {
        {"", "it needs `etcd.endpoints`"},
        {etcd, "it needs `store.url`"},
        {places, "it needs `publish`, on the master, or `follow`"},
        {"paralel = 2;", "there is no key `paralel`; did you mean \"parallel\"?"},
        {"parallel = 0;", "`parallel` must be a number from 1"},
        {"etcd = { password = \"x\"; };", "secrets come from files, so use `etcd.password_file`"},
        {"store = { url = \"https://me:x@127.0.0.1:1\"; };", "with no password in it"},
        {"follow = \"web\";", "`follow` must be an array"},
        {text("%s public_key = \"key.pub\";", node), "`public_key` must be an absolute path"},
        {text("%s public_key = \"%s\";", node, sandbox_path("key")), "is not a public key"},
        {text("%s lease = \"1s\";", node), "`lease` must be from 2s to 1h"},
    };
    start_molt("apps = ();");
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_config("%s", config_with("full", cases[i][0]));
        struct outcome outcome = VERB("apply");
        CHECK_CONTAINS(text("%s%s", outcome.out, outcome.err), cases[i][1]);
    }

    const char *good = text("%s public_key = \"%s\";", node, sandbox_path("key.pub"));
    write_config("%s", config_with("read", good));
    CHECK_CONTAINS(VERB("apply").err, "needs control = \"full\"");
    write_config("%s", config_with("full", good));
    MUST("apply");
    CHECK_CONTAINS(VERB("fleet", "status").err, "etcd at http://127.0.0.1:");
}

SystemTest(fleet, paths_tells_where_an_app_is_and_what_is_never_copied)
{
    put_module("app/m.so", 1, "");
    start_molt(
        "apps = ({ name = \"m\"; source = \"app\"; module = \"m.so\"; persist = [\"up/\"]; },"
        "        { name = \"plain\"; command = \"sleep 999\"; });");
    AWAIT_STATE("m", "running");
    json_t *paths = rpc("paths", "{\"app\":\"m\"}").result;
    CHECK(same_string(string_member(paths, "source"), sandbox_path("app")));
    CHECK(same_string(json_shown(json_at(paths, "left_out")), "[\"up\"]"));
    CHECK(exists(
        text("%s/%s/m.so", string_member(paths, "snapshots"), status_text("m", "snapshot"))));
    CHECK(json_is_null(json_at(rpc("paths", "{\"app\":\"plain\"}").result, "snapshots")));
}

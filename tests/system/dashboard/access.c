#include <string.h>
#include <sys/stat.h>

#include "tests/system/dashboard/visiting.h"

#define SLEEPER "{ name = \"nap\"; command = \"sleep 1000\"; ready = \"1ms\"; },"

static const char *password(const char *secret)
{
    return text("Authorization: Basic %s\r\n", shell("printf %%s 'me:%s' | base64 -w0", secret));
}

SystemTest(access, nothing_is_served_without_the_token)
{
    start_dashboard(FULL, SLEEPER);
    AWAIT_STATE("nap", "running");
    const char *const wrong[] = {
        "",
        "Authorization: Bearer \r\n",
        "Authorization: Basic ???\r\n",
        text("Authorization: Bearer %.47s\r\n", token),
        text("Authorization: Bearer %s0\r\n", token),
        text("Authorization: Bearer x%s\r\n", token + 1),
        password(""),
        password(text("%s0", token)),
    };
    const char *const lines[] = {"GET /",
                                 "GET /main.js",
                                 "GET /metrics",
                                 "GET /nowhere",
                                 "GET /api/overview",
                                 "GET /api/apps/nap/logs",
                                 "POST /api/apps/nap/stop"};
    for (size_t i = 0; i < COUNT(wrong); i++)
        for (size_t j = 0; j < COUNT(lines); j++)
            CHECK_SAYING(visit_with(lines[j], wrong[i]).status == 401, "%s %s", lines[j], wrong[i]);
    CHECK(status_is("nap", "state", "running"));
    CHECK(visit("GET /").status == 200 && visit_with("GET /", password(token)).status == 200);
}

SystemTest(access, the_token_is_private_and_lasts)
{
    start_dashboard(FULL "instances = 2;", "");
    struct stat file;
    CHECK(stat("state/data/dashboard/token", &file) == 0 && (file.st_mode & 0777) == 0600);
    CHECK(same_string(read_text("state/data/dashboard/token"), text("%s\n", token)));
    CHECK(count_entries("state/data/dashboard") == 1);
    CHECK(same_string(ask_dashboard("url"), text("http://molt:%s@%s/", token, address)));
    MUST("restart", "dashboard");
    for (int i = 0; i < 8; i++)
        CHECK(visit("GET /").status == 200);
    CHECK(!contains(molt_output(), token) && !contains(visit("GET /api/overview").body, token));
}

SystemTest(access, a_token_can_come_from_a_file)
{
    write_text("secret", "correct/horse:battery\r\n");
    start_dashboard(
        text("control = \"read\"; data = { token_file = \"%s\"; };", sandbox_path("secret")), "");
    CHECK(same_string(token, "correct/horse:battery"));
    CHECK(visit("GET /").status == 200 && visit_with("GET /", password(token)).status == 200);
    CHECK_CONTAINS(ask_dashboard("url"), "molt:correct%2Fhorse%3Abattery@");
}

SystemTest(access, bad_settings_are_rejected_with_the_cause)
{
    write_text("short", "secret\n");
    const char *const cases[][2] = {
        {"", "needs control = \"full\""},
        {text("token_file = \"%s\";", sandbox_path("short")), "16 to 256"},
        {text("token_file = \"%s\";", sandbox_path("absent")), "No such file"},
        {"token_file = \"short\";", "absolute path"},
        {"hosts = \"a.example\";", "list of names"},
        {"sample_seconds = \"5s\";", "from 1 to 3600"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *data = text("control = \"read\"; data = { %s };", cases[i][0]);
        configure_dashboard(text("start = \"manual\"; %s", i ? data : ""), "");
        launch_molt((struct molt_plan){.state = text("state%zu", i)});
        CHECK_CONTAINS(VERB("start", "dashboard").err, cases[i][1]);
        stop_molt();
    }
}

SystemTest(access, other_sites_cannot_use_a_remembered_password)
{
    start_dashboard(FULL, SLEEPER);
    AWAIT_STATE("nap", "running");
    const char *stop = "POST /api/apps/nap/stop", *form = password(token);
    const char *script = text("%sX-Requested-With: molt\r\n", form);
    CHECK(visit_with(stop, form).status == 403);
    CHECK(visit_with("GET /api/apps/nap/stop", script).status == 405);
    CHECK(visit_with(stop, text("%sOrigin: http://127.0.0.1:1\r\n", script)).status == 403);
    CHECK(visit_with(stop, text("%sOrigin: null\r\n", script)).status == 403);
    const char *foreign = text("%sSec-Fetch-Site: same-site\r\nSec-Fetch-Dest:", script);
    CHECK(visit_with(stop, text("%s document\r\n", foreign)).status == 403);
    CHECK(visit_with("GET /api/overview", text("%s script\r\n", foreign)).status == 403);
    CHECK(visit_with("GET /", text("%s document\r\n", foreign)).status == 200);
    CHECK(!contains(visit("OPTIONS /api/apps/nap/stop").head, "Access-Control"));
    CHECK(status_is("nap", "state", "running"));

    CHECK(visit_with(stop, text("%sOrigin: http://%s\r\n", script, address)).status == 200);
    CHECK(status_is("nap", "state", "stopped"));
}

static int status_at(const char *host)
{
    return visit_with("GET /", text("Host: %s\r\n%s", host, bearer())).status;
}

SystemTest(access, only_addresses_and_chosen_names_are_hosts)
{
    start_dashboard("control = \"read\"; data = { hosts = [\"molt.example\"]; };", "");
    CHECK(status_at("localhost:1") == 200 && status_at("[::1]:1") == 200);
    CHECK(status_at("MOLT.example") == 200);
    CHECK(status_at("other.example") == 403 && status_at("127.0.0.1.example:80") == 403);
    CHECK(status_at("localhost.example") == 403 && status_at("") == 403);
    /* Such a site must not even get the browser to ask for the password. */
    CHECK(!contains(visit_with("GET /", "Host: other.example\r\n").head, "WWW-Authenticate"));
}

SystemTest(access, a_reading_dashboard_changes_nothing)
{
    start_dashboard("control = \"read\";", SLEEPER);
    AWAIT_STATE("nap", "running");
    CHECK_CONTAINS(visit("GET /api/overview").body, "\"may_change\":false");
    CHECK(visit("GET /api/apps/nap/history").status == 200);
    CHECK(visit("GET /api/apps/nap/logs").status == 403);
    CHECK(visit("POST /api/apps/nap/stop").status == 403);
    CHECK(status_is("nap", "state", "running"));
}

SystemTest(access, the_page_is_whole_and_may_load_nothing_else)
{
    start_dashboard(FULL, "");
    CHECK_CONTAINS(visit("GET /").head, "Content-Security-Policy: default-src 'none';");
    CHECK_CONTAINS(visit("GET /main.js").head, "Content-Type: text/javascript");
    CHECK(same_string(visit("GET /style.css").body,
                      read_text(SOURCE_DIRECTORY "/plugins/dashboard/page/style.css")));
    CHECK(!*visit("HEAD /").body);
    const char *const missing[] = {"/../token",           "/api/apps/",         "/api/apps//logs",
                                   "/api/apps/../logs",   "/api/apps/%ff/logs", "/api/apps/x",
                                   "/api/apps/x/shutdown"};
    for (size_t i = 0; i < COUNT(missing); i++)
        CHECK_SAYING(visit(text("GET %s", missing[i])).status == 404, "%s", missing[i]);
}

#include <string.h>
#include <unistd.h>

#include "tests/system/dashboard/visiting.h"

#define MODULE "{ name = \"m\"; module = \"app/m.so\"; watch = false; },"

static double metric(const char *series)
{
    const char *line = strstr(visit("GET /metrics").body, text("\n%s ", series));
    return line ? strtod(line + strlen(series) + 2, NULL) : -1;
}

static json_t *fetched(const char *path)
{
    return json_parsed(visit(text("GET /api/%s", path)).body);
}

static void start_with_module(void)
{
    put_module("app/m.so", 1, "");
    start_dashboard(FULL, MODULE);
    AWAIT_STATE("m", "running");
}

SystemTest(watching, the_four_verbs_report_their_outcome)
{
    start_with_module();
    put_module("app/m.so", 2, "");
    CHECK(visit("POST /api/apps/m/reload").status == 200 && call_number("m", "version") == 2);
    CHECK(visit("POST /api/apps/m/rollback").status == 200 && call_number("m", "version") == 1);
    CHECK_CONTAINS(visit("POST /api/apps/m/stop").body, "\"state\":\"stopped\"");
    CHECK_CONTAINS(visit("POST /api/apps/m/start").body, "\"state\":\"running\"");

    put_module("app/m.so", 3, "start=say:oops,exit:3");
    struct visit rejected = visit("POST /api/apps/m/reload");
    CHECK(rejected.status == 409 && contains(rejected.body, "oops"));
    CHECK_CONTAINS(visit("GET /api/apps/m/history").body, "\"event\":\"rejected\"");
}

SystemTest(watching, a_slow_verb_holds_nobody_up_and_its_client_may_leave)
{
    start_with_module();
    put_module("app/m.so", 2, "load=hang");
    int waiting = begin_visit("POST /api/apps/m/reload", bearer());
    EVENTUALLY(journal_count("v2 load") == 1);
    CHECK(visit("GET /api/overview").status == 200);
    close(waiting);
    put_module("app/m.so", 3, "");
    CHECK(visit("POST /api/apps/m/reload").status == 200);
    CHECK(count_events("dashboard", "crashed") == 0);
}

SystemTest(watching, metrics_follow_the_apps)
{
    start_with_module();
    CHECK(metric("molt_app_up{app=\"m\"}") == 1 && metric("molt_app_memory_bytes{app=\"m\"}") > 0);
    CHECK(metric("molt_app_events_total{app=\"m\",event=\"crashed\"}") == 0);
    call_app("m", "crash", NULL);
    EVENTUALLY(metric("molt_app_events_total{app=\"m\",event=\"crashed\"}") == 1);
    EVENTUALLY(metric("molt_app_restarts_total{app=\"m\"}") == 1);
    MUST("stop", "m");
    CHECK(metric("molt_app_up{app=\"m\"}") == 0);
    CHECK(metric("molt_app_state{app=\"m\",state=\"stopped\"}") == 1);

    configure_dashboard(FULL, "");
    MUST("apply");
    EVENTUALLY(metric("molt_app_up{app=\"m\"}") == -1);
}

SystemTest(watching, cpu_time_outlasts_the_domain_that_used_it)
{
    write_script("work", "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; exec sleep 1000");
    start_dashboard(FULL, "{ name = \"w\"; command = \"./work\"; ready = \"1ms\"; },");
    const char *series = "molt_app_cpu_seconds_total{app=\"w\"}";
    EVENTUALLY(metric(series) > 0);
    double used = metric(series);
    MUST("stop", "w");
    CHECK(metric(series) >= used);
}

SystemTest(watching, usage_is_sampled_while_nobody_looks)
{
    start_with_module();
    EVENTUALLY(json_integer_value(json_at(fetched("apps/m/usage"), "memory.1")) > 0);
    json_t *all = fetched("usage");
    CHECK(json_integer_value(json_at(all, "time.1")) > json_integer_value(json_at(all, "time.0")));
    CHECK(json_array_size(json_at(all, "cpu")) == json_array_size(json_at(all, "time")));
}

SystemTest(watching, another_users_dashboard_shows_logs_as_printable_text)
{
    sandbox_share();
    write_script("talk", "seq 300; printf '\\033[31mred\\033[0m \\377\\a\\n%03000d\\n' 0\n"
                         "exec sleep 1000");
    start_dashboard(text(FULL "%s", ordinary_user() ? "user = \"nobody\";" : ""),
                    "{ name = \"t\"; command = \"./talk\"; log = { timestamps = false; }; },");
    EVENTUALLY(contains(visit("GET /api/apps/t/logs").body, "000...\"]"));
    json_t *lines = fetched("apps/t/logs");
    CHECK(json_array_size(lines) == 100);
    CHECK(same_string(json_string_value(json_at(lines, "0")), "203"));
    CHECK(same_string(json_string_value(json_at(lines, "98")), "red \\xff\\x07"));
    CHECK(json_array_size(rpc("logs", "{\"app\":\"t\",\"lines\":1000}").result) == 302);
    CHECK(rpc("logs", "{\"app\":\"t\",\"lines\":1001}").code == RPC_INVALID_PARAMS);
}

SystemTest(watching, it_goes_on_over_its_own_swap_and_an_upgrade)
{
    start_with_module();
    CHECK(visit("POST /api/apps/dashboard/reload").status == 200);
    EVENTUALLY(status_count("dashboard", "domains") == 1);
    current_molt()->may_be_replaced = true;
    MUST("upgrade");
    call_app("m", "crash", NULL);
    EVENTUALLY(metric("molt_app_events_total{app=\"m\",event=\"crashed\"}") == 1);
}

#include "tests/extra/dashboard/browser.h"
#include "tests/system/dashboard/visiting.h"

#define MARKUP "<img src=x onerror=window.injected=1><b>bold</b>"

static void start_three(void)
{
    put_module("app/m.so", 1, "");
    write_script("talk", "echo '" MARKUP "'; test -e calm || exit 3; exec sleep 1000");
    start_dashboard(FULL, "{ name = \"m\"; module = \"app/m.so\"; watch = false; },"
                          "{ name = \"talk\"; command = \"./talk\"; give_up = 2; },");
    AWAIT_STATE("m", "running");
    AWAIT_STATE("talk", "failed");
}

static void finish_browsing(void)
{
    CHECK_SAYING(!*browser_errors(), "%s", browser_errors());
    const char *requests = browser_requests();
    CHECK_SAYING(occurrences(requests, "\n") == occurrences(requests, text("%s/", address)), "%s",
                 requests);
    close_browser();
}

/* With MOLT_TEST_KEEP, the pictures stay to be looked at. */
static void check_each_screen(const char *name)
{
    for (int i = 0; i < 4; i++) {
        bool narrow = i & 1, dark = i & 2;
        set_screen(narrow ? 360 : 1280, narrow ? 1400 : 900, dark);
        EVENTUALLY(holds("document.documentElement.scrollWidth <= innerWidth"));
        EVENTUALLY(
            holds("(getComputedStyle(document.body).color.match(/\\d+/) > 128) == %d", dark));
        save_screenshot(
            text("%s-%s-%s.png", name, narrow ? "narrow" : "wide", dark ? "dark" : "light"));
    }
}

SystemTest(page, the_buttons_work_and_generations_say_why_they_ended)
{
    start_three();
    open_browser(ask_dashboard("url"));
    click("#apps [href='#m']");
    put_module("app/m.so", 2, "");
    click("[name=reload]");
    EVENTUALLY(shows("#outcome", "Reload: done") && call_number("m", "version") == 2);
    click("[name=rollback]");
    EVENTUALLY(shows("#outcome", "Roll back: done") && call_number("m", "version") == 1);

    put_module("app/m.so", 3, "start=crash");
    click("[name=reload]");
    EVENTUALLY(shows("#outcome", "Reload failed"));
    EVENTUALLY(shows(".generation:nth-child(1)", "rejected") && shows("#reports", "SIGSEGV"));
    CHECK(shows(".generation:nth-child(2)", "live") &&
          shows(".generation:nth-child(3)", "retired"));
    EVENTUALLY(holds("$('#memory polyline').points.length > 1 && $('#cpu polyline')"));
    check_each_screen("app");

    put_module("app/m.so", 4, "");
    click("[name=stop]");
    EVENTUALLY(shows("#state", "stopped") && status_is("m", "state", "stopped"));
    click("[name=start]");
    EVENTUALLY(shows("#state", "running") && status_is("m", "state", "running"));
    finish_browsing();
}

SystemTest(page, it_is_live_and_what_apps_print_stays_text)
{
    start_three();
    open_browser(text("%s#talk", ask_dashboard("url")));
    EVENTUALLY(shows("#log", MARKUP) && shows("#reports", MARKUP));
    CHECK(holds("!window.injected && !$('main img') && !$('pre b')"));
    CHECK(holds("window.report = $('details'), window.report.open = false, true"));

    write_text("calm", "");
    MUST("start", "talk");
    EVENTUALLY(shows("#tally", "3 running") && shows(".generation", "live"));
    CHECK(holds("$('details') === window.report && !window.report.open"));
    click(".brand");
    EVENTUALLY(shows("#events", "talk") && holds("$('#memory polyline')"));
    check_each_screen("three");

    MUST("stop", "dashboard");
    EVENTUALLY(shows("#trouble", "out of date"));
    MUST("start", "dashboard");
    EVENTUALLY(holds("$('#trouble').hidden"));
    finish_browsing();
}

SystemTest(page, three_hundred_apps_fit_and_can_be_filtered)
{
    AUTO_BUFFER struct buffer apps = {0};
    for (int i = 1; i < 300; i++)
        buffer_format(&apps, "{ name = \"%s-%03d\"; command = \"%s\"; give_up = 1; },\n",
                      i % 7 ? "tenant" : "a-worker-whose-name-is-as-long-as-a-name-may-be-in-molt",
                      i, i % 100 == 5 ? "false" : "sleep 1000");
    start_dashboard(FULL, apps.bytes);
    open_browser(ask_dashboard("url"));
    EVENTUALLY(shows("#tally", "297 running") && shows("#tally", "3 failed"));
    EVENTUALLY(holds("$('#apps').children.length == 300 && $('#memory polyline')"));
    CHECK(shows("#notes", "tenant-205"));
    check_each_screen("many");
    CHECK(holds("$('#filter').value = 'failed', $('#filter').dispatchEvent(new Event('input'))"));
    CHECK(holds("$('#apps').children.length == 3"));
    finish_browsing();
}

SystemTest(page, a_page_on_another_port_cannot_use_the_remembered_password)
{
    start_three();
    const char *other = free_address();
    write_text("site/index.html", "<p id=other>other</p>");
    start_job((struct launch){0}, WORDS("busybox", "httpd", "-f", "-p", other, "-h", "site"));
    EVENTUALLY(http_get(other, "/").status == 200);
    open_browser(ask_dashboard("url"));
    EVENTUALLY(shows("#tally", "running"));

    go_to(text("http://%s/", other));
    EVENTUALLY(shows("#other", "other"));
    const char *const options[] = {"mode: 'no-cors'", "headers: {'X-Requested-With': 'molt'}"};
    for (size_t i = 0; i < COUNT(options); i++)
        CHECK(holds("fetch('http://%s/api/apps/m/stop', {method: 'POST', credentials: 'include', "
                    "%s}).then(() => false, () => true)",
                    address, options[i]));
    CHECK(status_is("m", "state", "running"));
    close_browser();
}

SystemTest(metrics, promtool_finds_no_fault)
{
    write_text("odd.c", "#include <molt/module.h>\nMOLT_MODULE(.version = \"a\\\"b\\\\c\\nd\");");
    shell("mkdir odd; cc -shared -fPIC -I'%s/include' -o odd/odd.so odd.c", BUILD_DIRECTORY);
    start_dashboard(FULL, "{ name = \"odd\"; module = \"odd/odd.so\"; },"
                          "{ name = \"idle\"; command = \"true\"; start = \"manual\"; },");
    AWAIT_STATE("odd", "running");
    write_text("metrics", visit("GET /metrics").body);
    CHECK_CONTAINS(read_text("metrics"), "version=\"a\\\"b\\\\c\\nd\"");
    CHECK(!*shell("promtool check metrics <metrics 2>&1"));
}

#include "tests/extra/dashboard/browser.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fs/file.h"

static struct job *browser;
static int channel;
static const char *session;
static json_int_t last_id;
static struct buffer unread, errors, requests;

/* Takes over `params`. Each message ends in a NUL. */
static void send_command(const char *method, json_t *params)
{
    AUTO_JSON json_t *command = json_pack("{sIssso*ss*}", "id", ++last_id, "method", method,
                                          "params", params, "sessionId", session);
    AUTO_FREE char *line = json_line(command);
    CHECK(write_all(channel, line, strlen(line) + 1));
}

static json_t *receive_message(void)
{
    while (!unread.length || !memchr(unread.bytes, '\0', unread.length)) {
        ssize_t got = read(channel, buffer_reserve(&unread, 65536), 65536);
        CHECK_SAYING(got > 0, "the browser does not answer: %s", job_err(browser));
        buffer_grew(&unread, (size_t)got);
    }
    json_t *message = json_parsed(unread.bytes);
    buffer_consume(&unread, strlen(unread.bytes) + 1);
    return message;
}

static void note_event(const char *method, json_t *params)
{
    const char *source = json_string_value(json_at(params, "entry.source"));
    if (same_string(method, "Page.javascriptDialogOpening"))
        send_command("Page.handleJavaScriptDialog", json_pack("{sb}", "accept", true));
    else if (same_string(method, "Network.requestWillBeSent"))
        buffer_format(&requests, "%s\n", json_string_value(json_at(params, "request.url")));
    else if (same_string(method, "Runtime.exceptionThrown") || same_string(source, "security"))
        buffer_format(&errors, "%s\n", json_shown(params));
}

static json_t *command(const char *method, json_t *params)
{
    send_command(method, params);
    for (json_int_t id = last_id;;) {
        json_t *message = receive_message();
        if (integer_member(message, "id") == id)
            return json_at(message, "result");
        note_event(string_member(message, "method"), json_at(message, "params"));
    }
}

static void start_browser(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    channel = ends[0];
    struct timeval patience = {.tv_sec = PATIENCE / SECOND};
    CHECK(setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0);
    const char *line = text("exec chromium --headless --remote-debugging-pipe --disable-gpu "
                            "--disable-quic --no-first-run --disable-background-networking "
                            "--disable-component-update --disable-sync --no-proxy-server "
                            "--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "
                            "--hide-scrollbars --user-data-dir=profile %s 3<&0 4>&0",
                            geteuid() == 0 ? "--no-sandbox" : "");
    struct launch launch = {.in = ends[1], .env = WORDS(text("HOME=%s", sandbox_path("profile")))};
    browser = start_job(launch, WORDS("sh", "-c", line));
    close(ends[1]);
}

void open_browser(const char *url)
{
    start_browser();
    json_t *tab = command("Target.createTarget", json_pack("{ss}", "url", "about:blank"));
    json_t *params = json_pack("{sOsb}", "targetId", json_at(tab, "targetId"), "flatten", true);
    session = string_member(command("Target.attachToTarget", params), "sessionId");
    const char *const parts[] = {"Page", "Runtime", "Log", "Network"};
    for (size_t i = 0; i < COUNT(parts); i++)
        command(text("%s.enable", parts[i]), NULL);
    set_screen(1280, 800, false);
    go_to(url);
}

void close_browser(void)
{
    session = NULL;
    send_command("Browser.close", NULL);
    finish_job(browser);
    close(channel);
    EVENTUALLY(count_processes("chrom") == 0);
}

void go_to(const char *url)
{
    command("Page.navigate", json_pack("{ss}", "url", url));
}

void set_screen(int width, int height, bool dark)
{
    command("Emulation.setDeviceMetricsOverride",
            json_pack("{sisisisb}", "width", width, "height", height, "deviceScaleFactor", 1,
                      "mobile", false));
    command("Emulation.setEmulatedMedia",
            json_pack("{s[{ssss}]}", "features", "name", "prefers-color-scheme", "value",
                      dark ? "dark" : "light"));
}

bool holds(const char *expression, ...)
{
    va_list arguments;
    va_start(arguments, expression);
    AUTO_FREE char *inner = format_list(expression, arguments);
    va_end(arguments);
    const char *script = text("(async $ => !!await (%s))(s => document.querySelector(s))", inner);
    json_t *outcome = command("Runtime.evaluate",
                              json_pack("{sssb}", "expression", script, "awaitPromise", true));
    return json_is_true(json_at(outcome, "result.value"));
}

bool shows(const char *selector, const char *words)
{
    return holds("$(`%s`).checkVisibility() && $(`%s`).innerText.includes(`%s`)", selector,
                 selector, words);
}

void click(const char *selector)
{
    EVENTUALLY(holds("$(`%s`).checkVisibility() && !$(`%s`).disabled && ($(`%s`).click(), true)",
                     selector, selector, selector));
}

void save_screenshot(const char *path)
{
    write_text("picture.base64", string_member(command("Page.captureScreenshot", NULL), "data"));
    shell("base64 -d picture.base64 >'%s'", path);
}

const char *browser_errors(void)
{
    return errors.length ? errors.bytes : "";
}

const char *browser_requests(void)
{
    return requests.length ? requests.bytes : "";
}

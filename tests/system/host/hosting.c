/* A private supervisor, its domains, and the host's services. */
#include <molt/client.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ipc/client.h"
#include "tests/support/harness.h"

#define GUEST "{\"module\": \"guest.so\", \"may_call\": [\"host\"]}"

static molt_client *host;

static void prepare(void)
{
    make_directory("tmp");
    setenv("TMPDIR", sandbox_path("tmp"), 1);
    copy_file(BUILD_DIRECTORY "/lib/molt/guest.so", "guest.so");
}

/* Its warnings, which these tests provoke, go to a file. */
static void open_host(void)
{
    prepare();
    AUTO_CLOSE int errors = dup(STDERR_FILENO);
    CHECK(freopen("errors", "w", stderr));
    char *error;
    host = molt_client_host(&error);
    dup2(errors, STDERR_FILENO);
    CHECK_SAYING(host, "%s", error);
}

static void close_host(void)
{
    molt_client_close(host);
    CHECK(count_entries("tmp") == 0 && count_descendants(getpid()) == 0);
}

/* The code and the text together, as "0 7". */
static const char *call(const char *app, const char *method, const char *params)
{
    char *answer;
    int code = molt_client_call(host, app, method, params, &answer);
    return text("%d %s", code, (char *)until_test_ends(answer));
}

/* The error, or NULL. */
static const char *create(const char *app, const char *settings)
{
    char *error;
    int code = molt_client_create(host, app, settings, &error);
    CHECK(!code == !error);
    return error ? until_test_ends(error) : NULL;
}

static int say_context(void *context, const char *caller, const char *params, char **answer)
{
    (void)caller;
    *answer = copy_string(context);
    return same_string(params, "\"fail\"");
}

SystemTest(host, domains_are_created_and_unloaded_and_their_names_used_again)
{
    open_host();
    for (int version = 1; version <= 5; version++) {
        put_module("m.so", version, "");
        CHECK(!create("m", "{\"module\": \"m.so\"}"));
        CHECK(same_string(call("m", "version", NULL), text("0 %d", version)));
        pid_t pid = first_number(call("m", "pid", NULL) + 1);
        CHECK(molt_client_unload(host, "m", NULL) == 0 && !is_alive(pid));
        CHECK(molt_client_unload(host, "m", NULL) == MOLT_NO_SUCH_APP);
    }
    close_host();
}

SystemTest(host, a_creation_that_fails_says_why_and_leaves_no_app)
{
    open_host();
    put_module("m.so", 1, "");
    CHECK(!create("m", "{\"module\": \"m.so\", \"probation\": \"1ms\"}"));
    CHECK_CONTAINS(create("m", GUEST), "taken");
    CHECK(molt_client_unload(host, "m", NULL) == 0);

    put_module("m.so", 2, "start=say:no-luck,fail");
    CHECK_CONTAINS(create("m", "{\"module\": \"m.so\"}"), "no-luck");
    CHECK_CONTAINS(create("m", "{\"module\": \"absent.so\"}"), "absent.so");
    CHECK_CONTAINS(create("m", "{\"modul\": \"m.so\"}"), "did you mean \"module\"");
    CHECK_CONTAINS(create("m", "{"), "not JSON");
    CHECK_CONTAINS(create("m", "[]"), "an object");
    CHECK_CONTAINS(create("../m", GUEST), "name");
    CHECK_CONTAINS(create("host", GUEST), "taken");
    CHECK_CONTAINS(MUST("--state-dir", molt_client_state_directory(host), "status", "--json"),
                   "\"apps\":[]");
    close_host();
}

SystemTest(host, a_domain_that_crashes_harms_neither_the_host_nor_its_next_call)
{
    open_host();
    put_module("m.so", 1, "");
    CHECK(!create("m", "{\"module\": \"m.so\"}"));
    CHECK_CONTAINS(call("m", "crash", NULL), text("%d ", MOLT_OUTCOME_UNKNOWN));
    CHECK(same_string(call("m", "version", NULL), "0 1"));
    close_host();
}

SystemTest(host, a_service_answers_fails_is_withdrawn_and_needs_may_call)
{
    open_host();
    char number[] = "5", word[] = "sold out";
    CHECK(molt_client_offer(host, "price", say_context, number, NULL) == 0);
    CHECK(!create("guest", GUEST) && !create("stranger", "{\"module\": \"guest.so\"}"));
    CHECK_CONTAINS(call("guest", "order", NULL), "\"price\": 5");
    CHECK_CONTAINS(call("stranger", "order", NULL), "may_call");
    CHECK(molt_client_offer(host, "price", say_context, word, NULL) == 0);
    CHECK(same_string(call("guest", "order", "\"fail\""), text("%d sold out", MOLT_FAILED)));
    CHECK_CONTAINS(call("guest", "order", NULL), "answer is not JSON");
    CHECK(molt_client_offer(host, "price", NULL, NULL, NULL) == 0);
    CHECK_CONTAINS(call("guest", "order", NULL), "no method \"price\"");
    close_host();
}

static int count_down(void *context, const char *caller, const char *params, char **answer)
{
    int left = first_number(params);
    if (left)
        return molt_client_call(context, caller, "order", text("%d", left - 1), answer);
    return 0;
}

SystemTest(host, a_service_may_call_the_domain_that_waits_for_it)
{
    open_host();
    CHECK(molt_client_offer(host, "price", count_down, host, NULL) == 0);
    CHECK(!create("guest", GUEST));
    CHECK(same_string(call("guest", "order", "2"),
                      "0 {\"order\": 3, \"price\": {\"order\": 2, \"price\": "
                      "{\"order\": 1, \"price\": null}}}"));
    close_host();
}

/* Has the caller recycled, and calls it back once it is draining. */
static int call_back_in_swap(void *other, const char *caller, const char *params, char **answer)
{
    if (same_string(params, "0"))
        return 0;
    static struct rpc_request recycle;
    client_send(other, &recycle, "recycle", "{\"app\":\"guest\"}");
    CHECK(!recycle.answered);
    EVENTUALLY(contains(MUST("--state-dir", molt_client_state_directory(host), "inspect", caller),
                        "draining"));
    return molt_client_call(host, caller, "order", "0", answer);
}

SystemTest(host, a_service_reaches_the_domain_that_waits_for_it_during_a_swap)
{
    open_host();
    CHECK(!create("guest", GUEST));
    AUTO_CLIENT struct rpc_client other = CLIENT_UNCONNECTED;
    CHECK(client_connect(&other, molt_client_state_directory(host)));
    CHECK(molt_client_offer(host, "price", call_back_in_swap, &other, NULL) == 0);
    CHECK(same_string(call("guest", "order", "1"),
                      "0 {\"order\": 2, \"price\": {\"order\": 1, \"price\": null}}"));
    close_host();
}

static int open_counter(void *context, const char *caller, const char *params, char **answer)
{
    (void)context, (void)caller, (void)params;
    return molt_client_call(host, "home", "open", NULL, answer);
}

SystemTest(host, a_service_passes_a_handle_on)
{
    open_host();
    put_fixture("puppet.so", "m.so", 1, "");
    CHECK(!create("home", "{\"module\": \"m.so\"}"));
    CHECK(!create("user", "{\"module\": \"m.so\", \"may_call\": \"host\"}"));
    CHECK(molt_client_offer(host, "open", open_counter, NULL, NULL) == 0);
    json_t *got = json_parsed(call("user", "ask", "{\"app\":\"host\",\"method\":\"open\"}") + 2);
    const char *request =
        text("{\"handle\":\"%s\",\"method\":\"next\"}", string_member(got, "answer"));
    /* Not through the host, which would pass the handle on in the parameters. */
    const char *state = molt_client_state_directory(host);
    json_t *outcome = json_parsed(MUST("--state-dir", state, "call", "user", "ask", request));
    CHECK_SAYING(integer_member(outcome, "answer") == 1, "%s", json_shown(outcome));
    close_host();
}

SystemTest(host, closing_stops_the_domains_in_good_order)
{
    open_host();
    put_module("m.so", 1, "");
    CHECK(!create("m", "{\"module\": \"m.so\"}"));
    close_host();
    CHECK(journal_count("v1 stop") == 1);
}

SystemTest(host, a_host_that_cannot_start_says_why)
{
    setenv("TMPDIR", "absent", 1);
    char *error;
    CHECK(!molt_client_host(&error));
    CHECK_CONTAINS(until_test_ends(error), "absent: No such file");
}

/* It also forks, so that its descriptors stay open after it. No assertion is safe in here. */
static _Noreturn void be_doomed_host(void)
{
    molt_client *client = molt_client_host(NULL);
    if (!client || molt_client_create(client, "m", "{\"module\": \"m.so\"}", NULL) != 0)
        _exit(1);
    if (fork() == 0) {
        while (access("go", F_OK) != 0)
            usleep(10000);
        _exit(0);
    }
    raise(SIGKILL);
    _exit(1);
}

SystemTest(host, nothing_is_left_when_the_host_is_killed)
{
    prepare();
    put_module("m.so", 1, "");
    pid_t doomed = fork();
    if (doomed == 0)
        be_doomed_host();
    int status;
    CHECK(waitpid(doomed, &status, 0) == doomed && WIFSIGNALED(status));
    EVENTUALLY(count_entries("tmp") == 0 && count_processes("libexec/molt/") == 0);
    CHECK(journal_count("v1 stop") == 1 && count_processes("molt-runner") == 0);
    write_text("go", "");
}

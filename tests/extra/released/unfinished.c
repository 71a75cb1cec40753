/* Scenes in which something is under way, and waits for a file that `carry_on` makes. */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/extra/released/scenes.h"

/* ---- A hold that has written half of a source, and one that failed there ---- */

static struct job *running_hold;

static void configure_holds(void)
{
    put_module("held/m.so", 1, "");
    put_module("abandoned/m.so", 1, "");
    put_module("v2.so", 2, "");
    add_app("held", "source = \"held\"; module = \"m.so\";");
    add_app("abandoned", "source = \"abandoned\"; module = \"m.so\";");
}

static void arrange_holds(void)
{
    await_proven("held");
    await_proven("abandoned");
    running_hold = START_VERB("hold", "held", "--", "sh", "-c",
                              "cp v2.so held/m.so; touch half-written;"
                              "until [ -e write-on ]; do sleep 0.01; done; touch held/rest");
    CHECK(VERB("hold", "abandoned", "--", "sh", "-c", "cp v2.so abandoned/m.so; false").status);
    EVENTUALLY(exists("half-written"));
}

static void carry_on_holds(void)
{
    THROUGHOUT(300,
               call_number("held", "version") == 1 && call_number("abandoned", "version") == 1);
    write_text("write-on", "");
    CHECK_CONTAINS(finish_job(running_hold).out, "version 2");
    CHECK(exists("state/apps/held/current/rest") && count_events("held", "trying") == 2);
    CHECK(count_events("abandoned", "trying") == 1);
    CHECK_CONTAINS(MUST("reload", "abandoned"), "version 2");
}

const struct scene holds = {configure_holds, arrange_holds, carry_on_holds};

/* ---- An app that waits out a long backoff, and one at its fourth try of six ---- */

static void configure_backoffs(void)
{
    add_app("waiting", "command = \"false\"; backoff = { min = \"1h\"; max = \"2h\"; };");
    write_script("failing", "echo >>tries\n[ $(wc -l <tries) -lt 4 ] ||\n"
                            "until [ -e fail-on ]; do sleep 0.01; done\nexit 1");
    add_app("failing", "command = \"./failing\"; ready = \"notify\"; give_up = 6;"
                       "backoff = { min = \"10ms\"; };");
}

static void arrange_backoffs(void)
{
    EVENTUALLY(status_number("waiting", "restarts") == 2 && !status_count("waiting", "domains"));
    EVENTUALLY(occurrences(read_text("tries"), "\n") == 4);
}

static void carry_on_backoffs(void)
{
    CHECK(status_number("failing", "restarts") == 3);
    write_text("fail-on", "");
    AWAIT_STATE("failing", "failed");
    CHECK(occurrences(read_text("tries"), "\n") == 6 && status_number("failing", "restarts") == 5);
    CHECK(status_is("waiting", "state", "backoff") && status_number("waiting", "restarts") == 2);
    CHECK_CONTAINS(status_text("waiting", "note"), "tries again in");
}

const struct scene backoffs = {configure_backoffs, arrange_backoffs, carry_on_backoffs};

/* ---- Verbs that wait: for a candidate with unpublished data, for `prepare`, for a server that
 * replaces another, and for another app ---- */

static struct job *waiting_verbs[3];
static const char *replaced_address;

static void configure_candidates(void)
{
    replaced_address = free_address();
    put_fixture("puppet.so", "starting/m.so", 1, "mark=fail");
    add_app("starting", "module = \"starting/m.so\"; watch = false; swap = \"overlap\";");
    put_program("replaced/serve", 1, "");
    add_app("replaced",
            "source = \"replaced\"; command = \"./serve\"; listen = \"%s\"; watch = false;"
            "swap = \"replace\";",
            replaced_address);
    put_module("preparing/m.so", 1, "");
    write_script("preparing/prepare", "until [ -e $TEST_SANDBOX/start-on ]; do sleep 0.01; done");
    add_app("preparing", "source = \"preparing\"; module = \"m.so\"; prepare = \"./prepare\";"
                         "start = \"manual\";");
    add_app("blocked", "module = \"preparing/m.so\"; after = \"preparing\";");
    add_app("blocked-too", "module = \"preparing/m.so\"; after = \"preparing\";");
}

static void arrange_candidates(void)
{
    await_proven("starting");
    await_proven("replaced");
    put_fixture("puppet.so", "starting/m.so", 12, "mark=fail start=wait:start-on");
    put_program("replaced/serve", 13, "start=wait:start-on");
    waiting_verbs[0] = START_VERB("reload", "--force", "starting");
    waiting_verbs[1] = START_VERB("reload", "replaced");
    waiting_verbs[2] = START_VERB("start", "preparing");
    EVENTUALLY(journal_count("v12 start") == 1 && journal_count("v13 start") == 1);
    EVENTUALLY(status_is("preparing", "domains.0.state", "preparing"));
    CHECK(data_number("starting", "mark") == 1);
}

static void carry_on_candidates(void)
{
    CHECK(data_number("starting", "mark") == 1);
    CHECK(!job_ended(waiting_verbs[0]) && !job_ended(waiting_verbs[1]));
    write_text("start-on", "");
    for (size_t i = 0; i < COUNT(waiting_verbs); i++)
        must_succeed(__FILE__, __LINE__, waiting_verbs[i]);
    CHECK(data_number("starting", "mark") == 12 && served_version(replaced_address) == 13);
    CHECK(journal_count("v12 start") == 1 && journal_count("v13 start") == 1);
    AWAIT_STATE("blocked", "running");
    AWAIT_STATE("blocked-too", "running");
}

const struct scene candidates = {configure_candidates, arrange_candidates, carry_on_candidates};

/* ---- A deploy on probation, and one that has failed it while the last good one still loads ----
 */

static void configure_fallback(void)
{
    put_module("on-probation/m.so", 1, "");
    put_module("falling-back/m.so", 21, "load=if:hold-fallback,wait:fall-back");
    add_app("on-probation", "module = \"on-probation/m.so\"; probation = \"1h\";");
    add_app("falling-back", "module = \"falling-back/m.so\"; probation = \"1h\"; instances = 2;");
}

static void arrange_fallback(void)
{
    static const char *const apps[] = {"on-probation", "falling-back"};
    for (size_t i = 0; i < COUNT(apps); i++) {
        AWAIT_STATE(apps[i], "running");
        put_module(text("%s/m.so", apps[i]), 2, "");
        EVENTUALLY(count_events(apps[i], "retired") == 1 && status_is(apps[i], "version", "2"));
    }
    write_text("hold-fallback", "");
    pid_t victim = domain_pid("falling-back");
    send_signal(victim, SIGKILL);
    EVENTUALLY(journal_count("v21 load") == 4 && status_count("falling-back", "domains") == 3);
}

static void carry_on_fallback(void)
{
    write_text("fall-back", "");
    EVENTUALLY(call_number("falling-back", "version") == 21);
    CHECK(journal_count("v21 load") == 4);
    send_signal(domain_pid("on-probation"), SIGKILL);
    EVENTUALLY(call_number("on-probation", "version") == 1);
}

const struct scene fallback = {configure_fallback, arrange_fallback, carry_on_fallback};

/* ---- A stop that waits for an orphan ---- */

static struct job *waiting_stop;

static void configure_stops(void)
{
    write_script("orphan", "trap 'echo >>signals' TERM\ntouch orphan-up\n"
                           "until [ -e stop-on ]; do sleep 0.01; done 2>/dev/null");
    add_app("stopping", "command = \"./orphan & wait\"; ready = \"1ms\";");
}

static void arrange_stops(void)
{
    AWAIT_STATE("stopping", "running");
    EVENTUALLY(exists("orphan-up"));
    pid_t parent = domain_pid("stopping");
    waiting_stop = START_VERB("stop", "stopping");
    EVENTUALLY(exists("signals") && !exists(text("/proc/%d", parent)));
}

static void carry_on_stops(void)
{
    THROUGHOUT(200, !job_ended(waiting_stop) && same_string(read_text("signals"), "\n"));
    write_text("stop-on", "");
    CHECK(finish_job(waiting_stop).status == 0);
}

const struct scene stops = {configure_stops, arrange_stops, carry_on_stops};

/* ---- A generation that drains a client ---- */

static const char *draining_address;
static int drained_client;

static void configure_drains(void)
{
    draining_address = free_address();
    put_program("drainer", 1, "");
    add_app("draining", "command = \"./drainer\"; listen = \"%s\"; drain = \"1h\";",
            draining_address);
}

static void arrange_drains(void)
{
    EVENTUALLY(count_events("draining", "proven") == 1);
    drained_client = connect_to(draining_address);
    CHECK(http_send(drained_client, "/", true) && http_receive(drained_client).status == 200);
    MUST("recycle", "draining");
}

static void carry_on_drains(void)
{
    CHECK(status_is("draining", "domains.1.state", "draining"));
    CHECK(http_send(drained_client, "/", true));
    CHECK_CONTAINS(http_receive(drained_client).body,
                   text("pid %ld\n", status_number("draining", "domains.1.pid")));
    close(drained_client);
    EVENTUALLY(status_count("draining", "domains") == 1);
}

const struct scene drains = {configure_drains, arrange_drains, carry_on_drains};

/* ---- Calls in a domain and waiting for one, a listener, a host, and half a line of output ---- */

static struct connection *caller, *queued_caller, *listener, *host;

static void configure_conversations(void)
{
    put_fixture("puppet.so", "answering/m.so", 31, "");
    put_module("late/m.so", 32, "start=wait:talk-on");
    add_app("answering", "module = \"answering/m.so\"; may_call = \"host\";");
    add_app("late", "module = \"late/m.so\";");
    write_script("printer",
                 "printf 'a whole line\\nhalf a '\n"
                 "until [ -e talk-on ]; do sleep 0.01; done; echo line; exec sleep 1000");
    add_app("printer", "command = \"./printer\"; ready = \"1ms\";");
}

static struct connection *connection_after(const char *method, const char *params)
{
    struct connection *connection = open_connection();
    send_request(connection, method, params);
    CHECK(receive_answer(connection).code == 0);
    return connection;
}

static void arrange_conversations(void)
{
    await_proven("answering");
    EVENTUALLY(journal_count("v32 start") == 1 && contains(molt_output(), "half a"));
    EVENTUALLY(count_events("printer", "proven") == 1);
    listener = connection_after("events", "{\"app\":\"late\"}");
    host = connection_after("serve", "{}");
    queued_caller = connection_after("status", "{}");
    send_request(queued_caller, "call",
                 "{\"app\":\"late\",\"method\":\"version\",\"timeout\":600000}");
    caller = open_connection();
    send_request(caller, "call",
                 text("{\"app\":\"answering\",\"method\":\"keep\",\"params\":33,\"domain\":%ld,"
                      "\"timeout\":600000}",
                      status_number("answering", "domains.0.id")));
    EVENTUALLY(journal_count("v31 keep") == 1);
}

static void carry_on_conversations(void)
{
    CHECK(call_app("answering", "release", NULL).code == 0);
    CHECK(json_integer_value(receive_answer(caller).result) == 33);

    write_text("talk-on", "");
    CHECK(json_integer_value(receive_answer(queued_caller).result) == 32);
    CHECK_CONTAINS(receive_line(listener), "\"live\"");
    EVENTUALLY(contains(MUST("logs", "printer"), "half a line"));

    send_request(caller, "call", "{\"app\":\"host\",\"method\":\"greet\"}");
    CHECK_CONTAINS(receive_line(host), "greet");
    close_connection(host);
    CHECK(receive_answer(caller).code != 0);
}

const struct scene conversations = {configure_conversations, arrange_conversations,
                                    carry_on_conversations};

/* ---- Clients in the middle of a request, of one that is too long, and of a large answer ---- */

#define REQUEST_START "{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"sta"
#define REQUEST_END "tus\"}\n"

enum {
    TOO_LONG = 18 << 20,
    LARGE = 1 << 20,
};

static struct connection *slow_writer, *long_writer, *slow_reader;

static void configure_partial_lines(void)
{
    put_module("echo/m.so", 1, "");
    add_app("echo", "module = \"echo/m.so\";");
}

static void send_text(const struct connection *connection, const char *bytes)
{
    CHECK(stream_send_all(connection->fd, bytes, strlen(bytes)));
}

static void arrange_partial_lines(void)
{
    await_proven("echo");
    slow_writer = connection_after("status", "{}");
    send_text(slow_writer, REQUEST_START);
    long_writer = open_connection();
    send_text(long_writer, text("%0*d", TOO_LONG, 0));
    slow_reader = open_connection();
    send_request(slow_reader, "call",
                 text("{\"app\":\"echo\",\"method\":\"echo\",\"params\":\"%0*d\"}", LARGE, 0));
    EVENTUALLY(poll(&(struct pollfd){.fd = slow_reader->fd, .events = POLLIN}, 1, 0) == 1);
}

static void carry_on_partial_lines(void)
{
    send_text(slow_writer, REQUEST_END);
    CHECK(json_at(receive_answer(slow_writer).result, "apps"));
    send_text(long_writer, "\n" REQUEST_START REQUEST_END);
    CHECK(receive_answer(long_writer).code == RPC_LIMIT);
    CHECK(json_at(receive_answer(long_writer).result, "apps"));
    CHECK(json_string_length(receive_answer(slow_reader).result) == LARGE);
}

const struct scene partial_lines = {configure_partial_lines, arrange_partial_lines,
                                    carry_on_partial_lines};

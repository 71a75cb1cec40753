/* Scenes in which nothing is under way. */
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/extra/released/scenes.h"

/* ---- A server with three snapshots and files of its own, and an app that follows it ---- */

const char *site_address;

static void configure_site(void)
{
    site_address = free_address();
    put_program("web/serve", 1, "");
    write_text("web.env", "SECRET=kept\n");
    add_app("web",
            "source = \"web\"; command = \"./serve\"; listen = \"%s\"; env_file = \"web.env\";"
            "persist = \"uploads/\"; scratch = \"tmp/\"; prepare = \"echo >>%s\";",
            site_address, sandbox_path("prepared"));
    add_app("worker", "follows = \"web\"; command = \"./serve\"; ready = \"1ms\";");
}

static void await_follower(void)
{
    EVENTUALLY(status_is("worker", "snapshot", status_text("web", "snapshot")));
    await_proven("worker");
}

static void arrange_site(void)
{
    await_proven("web");
    await_follower();
    for (int version = 2; version <= 3; version++) {
        deploy_program("web", version);
        await_follower();
    }
    write_text("state/apps/web/current/uploads/photo", "a cat");
    CHECK(status_count("web", "snapshots") == 3);
}

static void carry_on_site(void)
{
    MUST("rollback", "web");
    CHECK(served_version(site_address) == 2);
    await_follower();
    MUST("rollback", "web", status_text("web", "snapshots.2"));
    CHECK(served_version(site_address) == 1);
    CHECK(same_string(process_variable(domain_pid("web"), "SECRET"), "kept"));
    deploy_program("web", 4);
    CHECK(served_version(site_address) == 4);
    await_follower();
    CHECK(occurrences(read_text("prepared"), "\n") == 4);
    CHECK_CONTAINS(read_text("state/apps/web/current/uploads/photo"), "a cat");
}

const struct scene site = {configure_site, arrange_site, carry_on_site};

/* ---- A module with a standby, and data that is stored, configured and shipped ---- */

static void configure_counter(void)
{
    put_module("counter/m.so", 1, "");
    write_text("counter/m.so.conf", "data = { shipped = 5; };");
    add_app("counter",
            "source = \"counter\"; module = \"m.so\"; standby = 1; data = { first = 6; };"
            "recycle = { every = \"1h\"; calls = 100000000; at = \"%s\"; };",
            shell("printf %%s $(date -d '12 hours' +%%T)"));
}

static pid_t counter_domain(const char *state)
{
    json_t *domains = status_of("counter", "domains"), *domain;
    size_t index;
    json_array_foreach (domains, index, domain)
        if (same_string(string_member(domain, "state"), state))
            return (pid_t)integer_member(domain, "pid");
    return 0;
}

static void arrange_counter(void)
{
    await_proven("counter");
    deploy_module("counter", 2);
    EVENTUALLY(counter_domain("standby"));
    MUST("data", "counter", "stored", "7");
    CHECK(call_number("counter", "count") == 1);
}

static void carry_on_counter(void)
{
    CHECK(data_number("counter", "shipped") == 5 && data_number("counter", "first") == 6);
    CHECK(data_number("counter", "stored") == 7);
    EVENTUALLY(counter_domain("standby"));
    long count = data_number("counter", "count");
    pid_t standby = counter_domain("standby");
    send_signal(counter_domain("running"), SIGKILL);
    EVENTUALLY(counter_domain("running") == standby);
    CHECK(count >= 1 && call_number("counter", "count") == count + 1);
    deploy_module("counter", 3);
    CHECK(call_number("counter", "version") == 3);
}

const struct scene counter = {configure_counter, arrange_counter, carry_on_counter};

/* ---- Objects of a module from a template, held by another module and by a client ---- */

static struct connection *handle_holder;
static const char *handle_of_module, *handle_of_client;

static void configure_handles(void)
{
    put_fixture("puppet.so", "objects/m.so", 1, "");
    add_app("home", "module = \"objects/m.so\"; sharing = \"host\";");
    add_app("user", "module = \"objects/m.so\"; may_call = \"home\"; control = \"read\";");
}

static json_t *have_user_ask(const char *request)
{
    return json_at(call_app("user", "ask", request).result, "answer");
}

static void arrange_handles(void)
{
    await_proven("home");
    await_proven("user");
    handle_of_module = json_shown(have_user_ask("{\"app\":\"home\",\"method\":\"open\"}"));
    handle_holder = open_connection();
    send_request(handle_holder, "call", "{\"app\":\"home\",\"method\":\"open\"}");
    handle_of_client = json_shown(receive_answer(handle_holder).result);
}

static void carry_on_handles(void)
{
    const char *next = text("{\"handle\":%s,\"method\":\"next\"}", handle_of_module);
    CHECK(json_integer_value(have_user_ask(next)) == 1);
    send_request(handle_holder, "call",
                 text("{\"handle\":%s,\"method\":\"next\"}", handle_of_client));
    CHECK(json_integer_value(receive_answer(handle_holder).result) == 1);
    CHECK(json_at(have_user_ask("{\"method\":\"status\"}"), "apps"));
    close_connection(handle_holder);
    EVENTUALLY(journal_count("v1 released 1") == 1);
}

const struct scene handles = {configure_handles, arrange_handles, carry_on_handles};

/* ---- Inherited sockets, one on a path; under root, in an app that runs as its source's owner ----
 */

static void configure_local_sockets(void)
{
    put_program("local/serve", 1, "");
    give_to(ordinary_user(), "local");
    add_app("local",
            "source = \"local\"; command = \"./serve\"; listen = [\"%s\", \"%u\"];"
            "sockets = \"inherit\"; socket_mode = \"0604\"; socket_group = \"%s\";",
            LOCAL_ADDRESS, free_port(),
            shell("printf %%s $(id -gn %s)", ordinary_user() ? ordinary_user() : ""));
}

static void arrange_local_sockets(void)
{
    await_proven("local");
    deploy_program("local", 2);
}

static void carry_on_local_sockets(void)
{
    CHECK(served_version(LOCAL_ADDRESS) == 2);
    MUST("rollback", "local");
    CHECK(served_version(LOCAL_ADDRESS) == 1);
    struct stat socket, source;
    CHECK(stat("local.sock", &socket) == 0 && stat("local", &source) == 0);
    CHECK((socket.st_mode & ALLPERMS) == 0604);
    CHECK(process_number(domain_pid("local"), "Uid") == source.st_uid);
}

const struct scene local_sockets = {configure_local_sockets, arrange_local_sockets,
                                    carry_on_local_sockets};

/* ---- Apps that wait for a client, were stopped, have finished, have failed, or half finished ----
 */

static const char *on_demand_address;

static void configure_not_running(void)
{
    on_demand_address = free_address();
    put_program("plain", 1, "");
    add_app("on-demand", "command = \"./plain\"; listen = \"%s\"; start = \"on-demand\";",
            on_demand_address);
    add_app("stopped", "command = \"./plain\"; ready = \"1ms\";");
    add_app("finished", "command = \"echo >>finished\"; restart = \"never\";");
    add_app("failed", "command = \"exit 3\"; restart = \"never\";");
    write_script("halves", "echo >>halves-$MOLT_INSTANCE\n[ $MOLT_INSTANCE = 1 ] || exec ./plain\n"
                           "until [ -e halves-ready ]; do sleep 0.01; done");
    add_app("halves",
            "command = \"./halves\"; instances = 2; restart = \"on-failure\"; ready = \"1ms\";");
}

static void arrange_not_running(void)
{
    AWAIT_STATE("stopped", "running");
    MUST("stop", "stopped");
    EVENTUALLY(status_is("finished", "note", "finished") && !status_count("finished", "domains"));
    EVENTUALLY(status_is("failed", "state", "failed") && !status_count("failed", "domains"));
    EVENTUALLY(count_events("halves", "proven") == 1);
    write_text("halves-ready", "");
    EVENTUALLY(status_count("halves", "domains") == 1);
}

static void carry_on_not_running(void)
{
    CHECK(status_count("on-demand", "domains") == 0 && served_version(on_demand_address) == 1);
    CHECK(status_is("stopped", "state", "stopped") && status_is("failed", "state", "failed"));
    MUST("start", "stopped");
    CHECK(same_string(read_text("finished"), "\n") && same_string(read_text("halves-1"), "\n"));
}

const struct scene not_running = {configure_not_running, arrange_not_running, carry_on_not_running};

/* ---- Apps that do not run their source: one was rolled back, and one's source was rejected ----
 */

static void configure_behind_source(void)
{
    put_module("rolled-back/m.so", 1, "");
    put_module("rejected/m.so", 1, "");
    add_app("rolled-back", "module = \"rolled-back/m.so\";");
    add_app("rejected", "module = \"rejected/m.so\";");
}

static void arrange_behind_source(void)
{
    await_proven("rolled-back");
    deploy_module("rolled-back", 2);
    MUST("rollback", "rolled-back");
    await_proven("rolled-back");
    await_proven("rejected");
    put_module("rejected/m.so", 2, "load=say:unfit,fail");
    EVENTUALLY(count_events("rejected", "rejected") == 1);
    await_proven("rejected");
}

static void carry_on_behind_source(void)
{
    CHECK(call_number("rolled-back", "version") == 1 && call_number("rejected", "version") == 1);
    CHECK_CONTAINS(status_text("rolled-back", "source_ahead"), "rolled back from");
    EVENTUALLY(contains(status_text("rejected", "source_ahead"), "rejected"));
    CHECK_CONTAINS(status_text("rejected", "last_error"), "unfit");
    put_module("rolled-back/m.so", 3, "");
    put_module("rejected/m.so", 3, "");
    EVENTUALLY(call_number("rolled-back", "version") == 3);
    EVENTUALLY(call_number("rejected", "version") == 3);
}

const struct scene behind_source = {configure_behind_source, arrange_behind_source,
                                    carry_on_behind_source};

/* ---- An app that said it was ready, one held after a crash, and one that a client added ---- */

static pid_t crashed;

static void configure_services(void)
{
    put_program("notifier/serve", 1, "start=notify");
    put_module("crasher/m.so", 1, "");
    give_to(ordinary_user(), "notifier");
    add_app("notifier", "source = \"notifier\"; command = \"./serve\"; ready = \"notify\";");
    add_app("crasher", "module = \"crasher/m.so\"; on_crash = \"hold\";");
}

static void arrange_services(void)
{
    await_proven("notifier");
    await_proven("crasher");
    crashed = domain_pid("crasher");
    CHECK(call_app("crasher", "crash", NULL).code != 0);
    EVENTUALLY(call_number("crasher", "version") == 1 && status_count("crasher", "domains") == 1);
    CHECK(!rpc("add", "{\"app\":\"guest\",\"settings\":{\"module\":\"%s\",\"probation\":\"1ms\"}}",
               sandbox_path("crasher/m.so"))
               .code);
    await_proven("guest");
}

static void carry_on_services(void)
{
    MUST("recycle", "notifier");
    CHECK(json_integer_value(json_at(rpc("inspect", "{\"app\":\"crasher\"}").result, "held.pid")) ==
          crashed);
    MUST("stop", "crasher");
    EVENTUALLY(!is_alive(crashed));
    CHECK(rpc("remove", "{\"app\":\"guest\"}").code == 0);
}

const struct scene services = {configure_services, arrange_services, carry_on_services};

#include "tests/extra/fleet/rig.h"

#include <signal.h>
#include <time.h>

struct rig rig;

const char *file_on(const struct host *host, const char *path)
{
    return sandbox_path(text("%s/%s", host->name, path));
}

static const char *app_settings(const struct host *host)
{
    if (rig.plan.app)
        return rig.plan.app;
    return text("source = \"app\"; command = \"./run\"; listen = [\"%s\"]; health = \"/health\";\n"
                "persist = [\"uploads/\", \"var/app.db\"]; exclude = [\".env\"];",
                host->address);
}

static const char *role_settings(const struct host *host)
{
    if (host == &rig.master)
        return text("publish = [\"web\"]; secret_key = \"%s\"; %s", sandbox_path("key"),
                    rig.plan.master_settings);
    return text("follow = [\"web\"]; name = \"%s\"; public_key = \"%s\"; %s", host->name,
                sandbox_path("key.pub"), rig.plan.node_settings);
}

void start_host(struct host *host)
{
    const char *config = file_on(host, "molt.conf");
    make_directory(file_on(host, "app"));
    write_text(config,
               text("apps = (\n"
                    "{ name = \"web\"; %s env = [\"HOST=%s\"]; probation = \"%s\"; },\n"
                    "{ name = \"fleet\"; module = \"%s\"; control = \"full\";\n"
                    "  data = { %s %s %s }; });\n",
                    app_settings(host), host->name,
                    host == &rig.master ? "100ms" : rig.plan.probation,
                    sandbox_path("plugin/fleet.so"), etcd_settings(),
                    rig.plan.store ? rig.plan.store : store_settings(), role_settings(host)));
    host->molt = launch_molt(
        (struct molt_plan){.arguments = WORDS(config), .state = text("%s/state", host->name)});
    AWAIT_STATE("fleet", "running");
}

void stop_host(struct host *host)
{
    use_molt(host->molt);
    stop_molt();
}

void kill_host(struct host *host)
{
    use_molt(host->molt);
    const pid_t *processes = list_descendants(host->molt->job->pid);
    /* Frozen first, so that none has the time to say goodbye. */
    for (const pid_t *pid = processes; *pid; pid++)
        kill(*pid, SIGSTOP);
    send_signal(host->molt->job->pid, SIGKILL);
    for (const pid_t *pid = processes; *pid; pid++)
        kill(*pid, SIGKILL);
    await_molt_exit();
}

void put_version(int version, const char *broken_on, const char *crashing_on)
{
    write_text("master/app/.molt-hold", "");
    put_program("master/app/server", version, "");
    put_program("master/app/crasher", version, "run=400ms,exit:9");
    write_script("master/app/run",
                 text("echo \"$HOST starts %d.\" >>'%s'\n"
                      "case $HOST in\n"
                      "%s) echo 'no database here' >&2; exit 3 ;;\n"
                      "%s) exec ./crasher ;;\n"
                      "esac\n"
                      "exec ./server\n",
                      version, sandbox_path("starts"), broken_on ? broken_on : "none",
                      crashing_on ? crashing_on : "none"));
    remove_tree("master/app/.molt-hold");
}

void publish_version(int version)
{
    put_version(version, NULL, NULL);
    struct outcome outcome = FLEET("publish", "web");
    CHECK_SAYING(outcome.status == 0, "%s%s", outcome.out, outcome.err);
}

static json_t *web_status(void)
{
    use_molt(rig.master.molt);
    return json_at(call_app("fleet", "status", "{\"app\":\"web\"}").result, "apps.0");
}

static const char *shown(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value)
                                 : json_shown(json_is_null(value) ? NULL : value);
}

const char *fleet_says(const char *path)
{
    return shown(json_at(web_status(), path));
}

static json_t *status_in(json_t *web, const struct host *node)
{
    json_t *nodes = json_at(web, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (same_string(string_member(json_array_get(nodes, i), "name"), node->name))
            return json_array_get(nodes, i);
    return NULL;
}

const char *node_says(const struct host *node, const char *member)
{
    return shown(json_at(status_in(web_status(), node), member));
}

struct host *node_in_state(const char *state)
{
    json_t *web = web_status();
    EACH_NODE (node)
        if (same_string(string_member(status_in(web, node), "state"), state))
            return node;
    return NULL;
}

bool is_complete(int release)
{
    json_t *web = web_status();
    return integer_member(web, "release") == release &&
           same_string(string_member(web, "phase"), "complete");
}

bool all_serve(int version)
{
    EACH_NODE (node)
        if (served_version(node->address) != version)
            return false;
    return true;
}

size_t starts_of(int version, const struct host *host)
{
    const char *starts = read_text("starts");
    if (host)
        return occurrences(starts, text("%s starts %d.", host->name, version));
    size_t count = 0;
    EACH_NODE (node)
        count += starts_of(version, node);
    return count;
}

millis time_of(const struct host *host, const char *event)
{
    use_molt(host->molt);
    json_t *history = rpc("history", "{\"app\":\"web\"}").result;
    for (size_t i = json_array_size(history); i-- > 0;) {
        const json_t *entry = json_array_get(history, i);
        struct tm time = {0};
        const char *fraction = strptime(string_member(entry, "time"), "%FT%T.", &time);
        if (fraction && same_string(string_member(entry, "event"), event))
            return timegm(&time) * SECOND + first_number(fraction);
    }
    fail_test(__FILE__, __LINE__, "%s has no event \"%s\"", host->name, event);
}

static bool all_have_release(int release)
{
    json_t *web = web_status();
    EACH_NODE (node)
        if (integer_member(status_in(web, node), "release") != release)
            return false;
    return true;
}

static struct rig_plan with_defaults(struct rig_plan plan)
{
    plan.servers.members = plan.servers.members ? plan.servers.members : MOST_MEMBERS;
    plan.probation = plan.probation ? plan.probation : "300ms";
    plan.master_settings = plan.master_settings ? plan.master_settings : "automatic = false;";
    plan.node_settings = plan.node_settings ? plan.node_settings : "";
    return plan;
}

void start_rig(struct rig_plan plan)
{
    rig = (struct rig){.plan = with_defaults(plan), .master = {"master", free_address(), NULL}};
    start_servers(rig.plan.servers);
    MUST("fleet", "keygen", "key");
    copy_file(BUILD_DIRECTORY "/lib/molt/fleet.so", "plugin/fleet.so");
    EACH_NODE (node) {
        *node = (struct host){text("node%td", node - rig.nodes + 1), free_address(), NULL};
        start_host(node);
    }
    put_version(1, NULL, NULL);
    start_host(&rig.master);
    AWAIT_STATE("web", "running");
    EACH_NODE (node)
        EVENTUALLY(*node_says(node, "state"));
    if (contains(rig.plan.master_settings, "automatic = false"))
        MUST("fleet", "publish", "web");
    EVENTUALLY_SAYING(all_have_release(1) && is_complete(1), "%s", FLEET("status").out);
}

/* Ten reloads of a web server under `wrk -c32`, which runs for as long as they take. */
#include <signal.h>
#include <string.h>

#include "tests/bench/fleet.h"

enum server {
    NGINX,
    NODE,
    DRAINING, /* answers "Connection: close" once it is told to stop */
};

struct site {
    const char *name;
    const struct supervisor *supervisor; /* NULL for nginx by itself */
    enum server server;
    const char *reload;
};

struct traffic {
    double failed, worst_ms, us_each;
};

static const struct site nginx_alone = {"nginx", NULL, NGINX, "kill -HUP $(cat nginx-*.pid)"};
static const struct site nginx_under_molt = {"molt", &molt_supervisor, NGINX, "molt recycle s0"};
static const struct site node_under_molt = {"molt", &molt_supervisor, NODE, "molt recycle s0"};
static const struct site draining = {"molt", &molt_supervisor, DRAINING, "molt recycle s0"};
static const struct site node_under_pm2 = {"pm2", &pm2, NODE, "pm2 reload s0"};
static const struct site node_under_supervisord = {"supervisord", &supervisord, NODE,
                                                   "supervisorctl -c supervisord.conf restart s0"};

static const char *write_server(const struct fleet *fleet, enum server server, unsigned port)
{
    if (server == DRAINING)
        return fixture("general");
    const char *path = fleet_path(fleet, server == NODE ? "server.js" : "server.sh");
    if (server == NODE) {
        const char *code =
            text("#!/usr/bin/env node\nrequire('http').createServer((_, response) => "
                 "response.end('1')).listen(%u, '127.0.0.1');\n",
                 port);
        write_bytes(path, code, strlen(code), 0755);
        return path;
    }
    write_text(fleet_path(fleet, "nginx.conf"),
               text("daemon off; events {} http { access_log off; keepalive_requests 1000000;\n"
                    "client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;\n"
                    "uwsgi_temp_path t; scgi_temp_path t;\n"
                    "server { listen 127.0.0.1:%u; return 200 1; } }\n",
                    port));
    write_script(path, text("exec nginx -p %s -c nginx.conf -e stderr -g \"pid nginx-$$.pid;\"",
                            fleet->home));
    return path;
}

static struct fleet *open_site(const struct site *site, unsigned port)
{
    struct fleet *fleet = open_fleet((struct fleet){0});
    fleet->program = write_server(fleet, site->server, port);
    if (site->supervisor == &molt_supervisor)
        fleet->settings = text("listen = [\"127.0.0.1:%u\"];", port);
    if (site->supervisor == &pm2)
        fleet->settings = "exec_mode: 'cluster'";
    fleet->command = site->supervisor ? site->supervisor->configure(fleet)
                                      : joined_words(WORDS(fleet->program), NULL);
    launch_fleet(fleet);
    EVENTUALLY_SAYING(served_version(text("%u", port)) >= 0, "%s does not serve\n%s", site->name,
                      read_text(fleet_path(fleet, "errors")));
    return fleet;
}

static struct traffic load_site(const struct site *site, bool keep_alive, size_t reloads)
{
    unsigned port = free_port();
    struct fleet *fleet = open_site(site, port);
    write_text("wrk.lua",
               "function done(all, latency) local e = all.errors\n"
               "io.stderr:write(e.connect + e.read + e.write + e.status + e.timeout, ' ',"
               "latency.max / 1000, ' ', all.duration / all.requests) end\n");
    struct job *wrk =
        start_job((struct launch){0},
                  WORDS("wrk", "-t1", "-c32", "-d60s", "--timeout", "30s", "-s", "wrk.lua", "-H",
                        keep_alive ? "Connection: keep-alive" : "Connection: close",
                        text("http://127.0.0.1:%u/", port)));
    pause_for(reloads ? 300 : (millis)sized(1000, 300));
    for (size_t i = 0; i < reloads; i++) {
        run_in_fleet(fleet, WORDS("sh", "-c", site->reload));
        pause_for(200);
    }
    /* Kept-alive connections are at risk only when the generations that drain are stopped. */
    if (site->supervisor == &molt_supervisor) {
        talk_to(fleet);
        EVENTUALLY(status_count("s0", "domains") == 1);
        pause_for(reloads ? 200 : 0);
    }
    send_signal(wrk->pid, SIGINT);
    struct outcome outcome = finish_job(wrk);
    kill_descendants();

    struct traffic traffic;
    char *rest;
    traffic.failed = strtod(outcome.err, &rest);
    traffic.worst_ms = strtod(rest, &rest);
    traffic.us_each = strtod(rest, &rest);
    CHECK_SAYING(traffic.us_each > 0, "wrk failed\n%s%s", outcome.out, outcome.err);
    return traffic;
}

static void compare_reloads(bool keep_alive)
{
    size_t reloads = sized(10, 2);
    const char *unit = text("requests failed in %zu reloads", reloads);
    const char *kind = keep_alive ? "kept-alive" : "short";
    struct measure nginx = {.work = text("nginx, %s connections", kind), .unit = unit};
    struct measure worst = {.work = "The slowest of those requests", .unit = "ms"};
    struct measure node = {.work = text("Node, %s connections", kind), .unit = unit};
    struct measure drains = {.work = text("A server that drains, %s connections", kind),
                             .unit = unit};

    const struct site *nginx_sites[] = {&nginx_under_molt, &nginx_alone};
    for (size_t i = 0; i < COUNT(nginx_sites); i++) {
        struct traffic traffic = load_site(nginx_sites[i], keep_alive, reloads);
        record(&nginx, nginx_sites[i]->name, traffic.failed);
        record(&worst, nginx_sites[i]->name, traffic.worst_ms);
    }
    const struct site *node_sites[] = {&node_under_molt, &node_under_pm2, &node_under_supervisord};
    for (size_t i = 0; i < COUNT(node_sites); i++)
        record(&node, node_sites[i]->name, load_site(node_sites[i], keep_alive, reloads).failed);
    record(&drains, "molt", load_site(&draining, keep_alive, reloads).failed);

    if (!keep_alive) {
        aim_at_most(&nginx, 0);
        aim_at_most(&node, 0);
    }
    aim_at_most(&drains, 0);
    print_measure(&nginx);
    print_measure(&worst);
    print_measure(&node);
    print_measure(&drains);
}

Row(12)
{
    compare_reloads(false);
    compare_reloads(true);
    struct measure steady = {.work = "nginx with no reload, short connections",
                             .unit = "µs a request"};
    for (size_t round = 0; round < sized(5, 1); round++) {
        record(&steady, "molt", load_site(&nginx_under_molt, false, 0).us_each);
        record(&steady, "nginx alone", load_site(&nginx_alone, false, 0).us_each);
    }
    print_measure(&steady);
}

/* Debian's servers, none changed for molt. Each answers "/" with the file index.html. */
#include "tests/system/traffic/web.h"

enum {
    SWAPS = 50,
    OVERLAP_EVERY = 10,
    /* Between a client's requests. A server that is slower to start meets as many in each swap. */
    NATIVE_PAUSE = 4,
    INTERPRETED_PAUSE = 15,
};

/* Its launcher script would add a search of the installed packages to each start. */
#define GUNICORN "command = \"/usr/bin/python3 -m gunicorn web\"; "

static void put_version(int version)
{
    write_text("app/index.html", text("version %d\n", version));
}

/* Some swaps are overtaken by the next one, and all begin while earlier generations still drain. */
static void swap_under_load(enum privilege privilege, const char *address, millis pause,
                            const char *keys)
{
    put_version(1);
    start_web_as(privilege, "listen = [\"%s\"]; %s", address, keys);
    AWAIT_STATE("web", "running");
    struct load *load =
        start_load((struct load_plan){.address = address, .clients = 3, .pause = pause});
    for (int version = 2; version <= SWAPS + 1; version++) {
        struct job *overtaken = NULL;
        if (version % OVERLAP_EVERY == 0) {
            overtaken = START_VERB("recycle", "web");
            EVENTUALLY(job_ended(overtaken) || status_count("web", "domains") > 1);
        }
        put_version(version);
        MUST("reload", "web");
        if (overtaken)
            CHECK(finish_job(overtaken).status == 0);
        CHECK(served_version(address) == version);
    }
    await_domains(1);
    CHECK(finish_flawless_load(load).went_back == 0);
    CHECK(status_number("web", "restarts") == 0);
    CHECK(process_number(domain_pid("web"), "Uid") != 0);
}

TestForBothUsers(servers, python_loses_nothing_in_50_swaps)
{
    unsigned port = free_port();
    swap_under_load(privilege, text("127.0.0.1:%u", port), INTERPRETED_PAUSE,
                    text("command = \"/usr/bin/python3 -S -m http.server %u\";", port));
}

TestForBothUsers(servers, node_loses_nothing_in_50_swaps)
{
    write_text("app/server.js", "const page = require('fs').readFileSync('index.html');\n"
                                "require('http').createServer((_, reply) => reply.end(page))\n"
                                "    .listen(process.env.PORT);\n");
    swap_under_load(privilege, free_address(), INTERPRETED_PAUSE, "command = \"node server.js\";");
}

static void put_wsgi_app(void)
{
    write_text("app/web.py", "page = open('index.html', 'rb').read()\n"
                             "def application(environ, start):\n"
                             "    start('200 OK', [('Content-Length', str(len(page)))])\n"
                             "    return [page]\n");
}

TestForBothUsers(servers, gunicorn_loses_nothing_in_50_swaps)
{
    put_wsgi_app();
    swap_under_load(privilege, free_address(), INTERPRETED_PAUSE, GUNICORN);
}

TestForBothUsers(servers, nginx_loses_nothing_in_50_swaps)
{
    const char *address = free_address();
    write_text("app/nginx.conf",
               text("daemon off; pid tmp/pid; worker_processes 2; events {}\n"
                    "http { access_log off; client_body_temp_path tmp/a; proxy_temp_path tmp/b;\n"
                    "  fastcgi_temp_path tmp/c; uwsgi_temp_path tmp/d; scgi_temp_path tmp/e;\n"
                    "  server { listen %s deferred; root .; } }\n",
                    address));
    swap_under_load(privilege, address, NATIVE_PAUSE,
                    "command = \"/usr/sbin/nginx -p . -c nginx.conf -e stderr\"; "
                    "scratch = [\"tmp/\"];");
}

TestForBothUsers(servers, a_static_binary_loses_nothing_in_50_swaps)
{
    CHECK(RUN("ldd", "/bin/busybox").status != 0);
    copy_file("/bin/busybox", "app/busybox");
    swap_under_load(privilege, free_address(), NATIVE_PAUSE,
                    "command = \"./busybox httpd -f -p $PORT\";");
}

TestForBothUsers(servers, gunicorn_inherits_a_unix_socket_and_a_bad_import_is_rejected)
{
    put_wsgi_app();
    put_version(1);
    const char *address = text("unix:%s", sandbox_path("web.sock"));
    start_web_as(privilege, GUNICORN "listen = [\"%s\"]; sockets = \"inherit\";", address);
    AWAIT_STATE("web", "running");
    struct load *load =
        start_load((struct load_plan){.address = address, .pause = INTERPRETED_PAUSE});
    put_version(2);
    MUST("reload", "web");
    write_text("app/web.py", "import a_missing_package\n");
    struct outcome outcome = VERB("reload", "web");
    CHECK(outcome.status == 1);
    CHECK_CONTAINS(outcome.err, "Worker failed to boot");
    await_domains(1);
    await_requests(load, 5);
    CHECK(finish_flawless_load(load).last == 2);
}

TestForBothUsers(servers, the_example_module_loses_nothing_on_kept_alive_connections)
{
    const char *addresses[] = {free_address(), text("unix:%s", sandbox_path("web.sock"))};
    copy_file(BUILD_DIRECTORY "/lib/molt/http.so", "app/http.so");
    start_web_as(privilege, "module = \"http.so\"; listen = [\"%s\", \"%s\"]; instances = 2;",
                 addresses[0], addresses[1]);
    AWAIT_STATE("web", "running");
    struct load *loads[] = {
        start_load((struct load_plan){.address = addresses[0], .keep_alive = true, .clients = 4}),
        start_load((struct load_plan){.address = addresses[1], .keep_alive = true}),
        start_load((struct load_plan){.address = addresses[0]}),
    };
    for (int generation = 2; generation <= SWAPS + 1; generation++) {
        MUST("recycle", "web");
        EVENTUALLY(load_newest(loads[0]) == generation);
    }
    await_domains(2);
    for (size_t i = 0; i < COUNT(loads); i++)
        finish_flawless_load(loads[i]);
    CHECK(status_number("web", "restarts") == 0);
}

/* Real programs, as Debian packages them. */
#include "tests/support/harness.h"

static const char shop[] =
    "import http.server, os, sqlite3, sys, shoplib\n"
    "assert sys.prefix.startswith(os.path.realpath(os.environ['MOLT_SNAPSHOT'])), sys.prefix\n"
    "class Shop(http.server.BaseHTTPRequestHandler):\n"
    "    def do_GET(self):\n"
    "        if self.path == '/order':\n"
    "            with db: db.execute('insert into orders (version) values (?)', (VERSION,))\n"
    "        body = b'v%d' % VERSION\n"
    "        self.send_response(200)\n"
    "        self.send_header('Content-Length', len(body))\n"
    "        self.end_headers()\n"
    "        self.wfile.write(body)\n"
    "    def log_message(*arguments): pass\n"
    "db = shoplib.connect()\n"
    "http.server.HTTPServer(('127.0.0.1', int(os.environ['PORT'])), Shop).serve_forever()\n";

static const char shop_library[] = "import sqlite3\n"
                                   "def connect():\n"
                                   "    db = sqlite3.connect('shop.db', timeout=20)\n"
                                   "    db.execute('pragma journal_mode=wal')\n"
                                   "    db.execute('pragma synchronous=off')\n"
                                   "    return db\n";

static void deploy_shop(int version, const char *opening, const char *migration)
{
    write_text("shop/.molt-hold", "");
    write_text("shop/shop.py", text("VERSION = %d\n%s\n%s", version, opening, shop));
    write_text("shop/migrate.py",
               text("import shoplib\nshoplib.connect().executescript('%s')\n", migration));
    remove_tree("shop/.molt-hold");
}

static const char *query(const char *sql)
{
    return shell("/usr/bin/python3 -c \"import sqlite3; "
                 "print(*sqlite3.connect('shop/shop.db').execute('%s').fetchone())\"",
                 sql);
}

static void await_rejection(size_t count, const char *reason)
{
    EVENTUALLY(count_events("shop", "rejected") == count);
    CHECK_CONTAINS(status_text("shop", "last_error"), reason);
}

SystemTest(programs, python_keeps_every_row_through_migrations_a_broken_deploy_and_a_rollback)
{
    shell("/usr/bin/python3 -m venv --without-pip shop/venv");
    write_text(text("%s/shoplib.py", shell("printf %%s shop/venv/lib/*/site-packages")),
               shop_library);
    deploy_shop(1, "", "create table orders (version)");
    const char *address = free_address();
    start_molt("apps = ({ name = \"shop\"; source = \"shop\"; listen = [\"%s\"]; health = \"/\";"
               "  command = \"venv/bin/python shop.py\"; prepare = \"venv/bin/python migrate.py\";"
               "  persist = [\"shop.db\"]; probation = \"100ms\"; });",
               address);
    AWAIT_STATE("shop", "running");
    struct load *orders =
        start_load((struct load_plan){.address = address, .path = "/order", .pause = 10});

    deploy_shop(2, "", "alter table orders add column note");
    EVENTUALLY(load_newest(orders) == 2);
    deploy_shop(3, "import missing", "");
    await_rejection(1, "No module named 'missing'");
    deploy_shop(4, "", "not sql");
    await_rejection(2, "syntax error");
    await_requests(orders, 5);
    MUST("rollback", "shop");
    EVENTUALLY(load_report(orders).last == 1);
    deploy_shop(5, "", "alter table orders add column price");
    EVENTUALLY(load_newest(orders) == 5);

    struct load_report report = finish_flawless_load(orders);
    stop_molt();
    cr_assert_str_eq(query("select count(*), count(note), count(price) from orders"),
                     text("%zu 0 0\n", report.answered));
    CHECK(report.by_version[3] == 0 && report.by_version[4] == 0);
}

SystemTest(programs, node_behind_npm_start_gets_one_signal_and_its_full_time)
{
    write_text("site/package.json", "{\"scripts\": {\"start\": \"node server.js\"}}");
    write_text(
        "site/server.js",
        "require('http').createServer((_, reply) => reply.end('v1'))\n"
        "    .listen(process.env.PORT, '127.0.0.1');\n"
        "process.on('SIGTERM', () => {\n"
        "    console.log('asked to stop');\n"
        "    setTimeout(() => { console.log('finished in peace'); process.exit(); }, 1500);\n"
        "});\n");
    const char *address = free_address();
    start_molt("apps = ({ name = \"site\"; source = \"site\"; command = \"npm start\";"
               "  listen = [\"%s\"];"
               "  env = [\"npm_config_update_notifier=false\", \"npm_config_cache=%s\"]; });",
               address, sandbox_path("npm"));
    AWAIT_STATE("site", "running");
    CHECK(served_version(address) == 1);
    MUST("stop", "site");
    const char *log = MUST("logs", "site");
    CHECK_CONTAINS(log, "finished in peace");
    CHECK(occurrences(log, "asked to stop") == 1 && count_processes("server.js") == 0);
}

SystemTest(programs, redis_says_when_it_is_ready_and_saves_when_it_is_stopped)
{
    const char *port = text("%u", free_port());
    start_molt("apps = ({ name = \"cache\"; ready = \"notify\"; command = \"redis-server"
               " --supervised systemd --bind 127.0.0.1 --port %s --dir %s\"; });",
               port, sandbox_path("."));
    AWAIT_STATE("cache", "running");
    cr_assert_str_eq(RUN("redis-cli", "-p", port, "set", "key", "kept").out, "OK\n");
    MUST("restart", "cache");
    cr_assert_str_eq(RUN("redis-cli", "-p", port, "get", "key").out, "kept\n");
    CHECK(status_number("cache", "restarts") == 0);
}

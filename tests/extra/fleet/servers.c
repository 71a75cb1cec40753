#include "tests/extra/fleet/servers.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define PASSWORD "open sesame"

struct servers servers;

static const char *url_of(unsigned port)
{
    return text("%s://127.0.0.1:%u", servers.plan.secure ? "https" : "http", port);
}

static const char *endpoints(const char *quote)
{
    const char *list = "";
    for (size_t i = 0; i < servers.plan.members; i++)
        list =
            text("%s%s%s%s%s", list, i ? "," : "", quote, url_of(servers.client_ports[i]), quote);
    return list;
}

/* With users enabled, etcd's gateway turns away a client whose certificate has a common name. */
static void make_credentials(void)
{
    const char *make = "openssl req -x509 -days 2 -noenc -newkey ec -pkeyopt group:P-256";
    const char *leaf = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
    shell("%s -subj /CN=ca -keyout ca.key -out ca.pem 2>&1", make);
    shell("%s %s -subj /O=server -addext subjectAltName=IP:127.0.0.1 -keyout server.key "
          "-out server.pem 2>&1",
          make, leaf);
    shell("%s %s -subj /O=client -keyout client.key -out client.pem 2>&1", make, leaf);
    write_text("password", PASSWORD "\n");
    write_text("store/users", "fleet:{PLAIN}" PASSWORD "\n");
}

void start_member(size_t index)
{
    const char *cluster = "";
    for (size_t i = 0; i < servers.plan.members; i++)
        cluster =
            text("%s%sm%zu=http://127.0.0.1:%u", cluster, i ? "," : "", i, servers.peer_ports[i]);
    const char *client = url_of(servers.client_ports[index]);
    const char *peer = text("http://127.0.0.1:%u", servers.peer_ports[index]);
    const char *const *command =
        WORDS("etcd", "--name", text("m%zu", index), "--data-dir", text("etcd-%zu", index),
              "--listen-client-urls", client, "--advertise-client-urls", client,
              "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
              "--initial-cluster", cluster, "--bcrypt-cost", "4", "--auth-token-ttl", "2");
    const char *const *tls = WORDS("--cert-file", "server.pem", "--key-file", "server.key",
                                   "--trusted-ca-file", "ca.pem", "--client-cert-auth");
    servers.members[index] =
        start_job((struct launch){0}, joined_words(command, servers.plan.secure ? tls : NULL));
}

void kill_member(size_t index)
{
    send_signal(servers.members[index]->pid, SIGKILL);
    finish_job(servers.members[index]);
}

static struct outcome try_etcdctl(const char *const *arguments)
{
    const char *const *command = WORDS("etcdctl", "--endpoints", endpoints(""));
    const char *const *tls =
        WORDS("--cacert", "ca.pem", "--cert", "client.pem", "--key", "client.key");
    return finish_job(start_job(
        (struct launch){.env = WORDS("ETCDCTL_API=3")},
        joined_words(joined_words(command, servers.plan.secure ? tls : NULL), arguments)));
}

const char *etcdctl(const char *const *arguments)
{
    struct outcome outcome = try_etcdctl(arguments);
    CHECK_SAYING(outcome.status == 0, "etcdctl %s: %s", arguments[0], outcome.err);
    return outcome.out;
}

static bool is_listening(unsigned port)
{
    AUTO_CLOSE int fd = connect_to(text("127.0.0.1:%u", port));
    return fd >= 0;
}

void await_etcd(void)
{
    for (size_t i = 0; i < servers.plan.members; i++)
        EVENTUALLY_SAYING(is_listening(servers.client_ports[i]), "etcd does not listen:\n%s",
                          job_err(servers.members[i]));
    EVENTUALLY(try_etcdctl(WORDS("endpoint", "health")).status == 0);
}

void start_store(void)
{
    const char *guards = "ssl_certificate ../server.pem; ssl_certificate_key ../server.key;"
                         "ssl_client_certificate ../ca.pem; ssl_verify_client on;"
                         "auth_basic store; auth_basic_user_file users;";
    bool secure = servers.plan.secure;
    const char *rules = servers.plan.store_rules;
    make_directory("store/files");
    write_text(
        "store/nginx.conf",
        text("daemon off; master_process off; pid pid; %s events {}\n"
             "http { access_log access.log; client_body_temp_path tmp; proxy_temp_path tmp;\n"
             "  fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;\n"
             "  server { listen 127.0.0.1:%u %s; root files; %s\n"
             "    dav_methods PUT DELETE; client_max_body_size 0; } }\n",
             geteuid() == 0 ? "user root;" : "", servers.store_port, secure ? "ssl" : "",
             secure  ? guards
             : rules ? rules
                     : ""));
    servers.store = start_job((struct launch){0}, WORDS("nginx", "-p", sandbox_path("store"), "-c",
                                                        "nginx.conf", "-e", "stderr"));
    EVENTUALLY_SAYING(is_listening(servers.store_port), "nginx does not listen:\n%s",
                      job_err(servers.store));
}

void stop_store(void)
{
    send_signal(servers.store->pid, SIGKILL);
    finish_job(servers.store);
}

static void enable_users(void)
{
    ETCDCTL("user", "add", "root:" PASSWORD);
    ETCDCTL("user", "grant-role", "root", "root");
    ETCDCTL("role", "add", "fleet");
    ETCDCTL("role", "grant-permission", "--prefix", "fleet", "readwrite", "/molt/");
    ETCDCTL("user", "add", "fleet:" PASSWORD);
    ETCDCTL("user", "grant-role", "fleet", "fleet");
    ETCDCTL("auth", "enable");
}

void start_servers(struct servers_plan plan)
{
    setenv("no_proxy", "*", 1);
    setenv("NO_PROXY", "*", 1);
    servers = (struct servers){.plan = plan, .store_port = free_port()};
    for (size_t i = 0; i < plan.members; i++) {
        servers.client_ports[i] = free_port();
        servers.peer_ports[i] = free_port();
    }
    if (plan.secure)
        make_credentials();
    for (size_t i = 0; i < plan.members; i++)
        start_member(i);
    start_store();
    await_etcd();
    if (plan.secure)
        enable_users();
}

static const char *access_settings(void)
{
    if (!servers.plan.secure)
        return "";
    return text(
        "user = \"fleet\"; password_file = \"%s\"; ca = \"%s\"; cert = \"%s\"; key = \"%s\";",
        sandbox_path("password"), sandbox_path("ca.pem"), sandbox_path("client.pem"),
        sandbox_path("client.key"));
}

const char *etcd_settings(void)
{
    return text("etcd = { endpoints = [%s]; %s };", endpoints("\""), access_settings());
}

const char *store_settings(void)
{
    const char *token = exists("token") ? text("token_file = \"%s\";", sandbox_path("token")) : "";
    return text("store = { url = \"%s\"; %s %s };", url_of(servers.store_port), access_settings(),
                token);
}

static double sum_metrics(const char *start, const char *unless)
{
    double sum = 0;
    for (size_t i = 0; i < servers.plan.members; i++) {
        const char *url = text("%s/metrics", url_of(servers.client_ports[i]));
        AUTO_FREE char *metrics = copy_string(shell("curl -fsS %s", url));
        for (char *rest = metrics, *line; (line = strsep(&rest, "\n"));)
            if (after_prefix(line, start) && !(unless && strstr(line, unless)))
                sum += strtod(strrchr(line, ' '), NULL);
    }
    return sum;
}

double etcd_metric(const char *start)
{
    return sum_metrics(start, NULL);
}

double etcd_renewals(void)
{
    return etcd_metric("grpc_server_started_total{grpc_method=\"LeaseKeepAlive\"");
}

double etcd_other_calls(void)
{
    return sum_metrics("grpc_server_started_total{", "LeaseKeepAlive");
}

double etcd_connections(void)
{
    const char *sockets = read_text("/proc/net/tcp");
    size_t count = 0;
    for (size_t i = 0; i < servers.plan.members; i++)
        count += occurrences(sockets, text(" 0100007F:%04X 01 ", servers.client_ports[i]));
    return (double)count;
}

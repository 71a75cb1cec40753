/* A real etcd cluster, and nginx as the store, on loopback. */
#pragma once

#include "tests/support/harness.h"

enum {
    MOST_MEMBERS = 3
};

struct servers_plan {
    size_t members;
    bool secure;             /* TLS with client certificates, and a password, for both */
    const char *store_rules; /* more for nginx's server */
};

struct servers {
    struct servers_plan plan;
    unsigned client_ports[MOST_MEMBERS], peer_ports[MOST_MEMBERS], store_port;
    struct job *members[MOST_MEMBERS], *store;
};

extern struct servers servers;

/* The store's files are in "store/files", and its requests in "store/access.log". */
void start_servers(struct servers_plan plan);
void kill_member(size_t index);
void start_member(size_t index);
void await_etcd(void);
void stop_store(void);
void start_store(void);

/* For a fleet app's `data`. The file "token", if there is one, is the store's `token_file`. */
const char *etcd_settings(void);
const char *store_settings(void);

/* Must succeed. Gives the output. */
#define ETCDCTL(...) etcdctl(WORDS(__VA_ARGS__))
const char *etcdctl(const char *const *arguments);
/* The sum over the members of the metrics whose lines start so. */
double etcd_metric(const char *start);
/* How many calls the members have had: to renew a lease, and for anything else. */
double etcd_renewals(void);
double etcd_other_calls(void);
/* Open ones, from clients and from its own gateways. */
double etcd_connections(void);

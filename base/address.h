/* An entry of `listen`: "host:port", "[v6]:port", "unix:path" or a bare port. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

union inet_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct address {
    const char *path; /* for "unix:", pointing into the parsed text; else NULL */
    bool bare;        /* only a port was given; `inet` is then IPv4 loopback */
    unsigned port;
    union inet_address inet;
};

/* Hosts are numeric, "localhost" or "*": a name server must not stall the supervisor. */
bool address_parse(const char *text, struct address *address, char **error);

#include "base/address.h"

#include <arpa/inet.h>

#include "base/strings.h"
#include "base/units.h"

static bool parse_host(const char *host, uint16_t port, union inet_address *inet)
{
    if (host[0] == '[' && has_suffix(host, "]")) {
        AUTO_FREE char *inner = copy_bytes(host + 1, strlen(host) - 2);
        inet->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        return inet_pton(AF_INET6, inner, &inet->v6.sin6_addr) == 1;
    }
    if (same_string(host, "localhost"))
        host = "127.0.0.1";
    else if (same_string(host, "*"))
        host = "0.0.0.0";
    inet->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    return inet_pton(AF_INET, host, &inet->v4.sin_addr) == 1;
}

bool address_parse(const char *text, struct address *address, char **error)
{
    memset(address, 0, sizeof(*address));
    address->path = after_prefix(text, "unix:");
    if (address->path) {
        if (!*address->path || has_suffix(text, "/"))
            return FAIL(error, "\"%s\" needs the path of a socket, as in \"unix:/run/web.sock\"",
                        text);
        return true;
    }

    const char *colon = strrchr(text, ':');
    address->bare = !colon;
    const char *digits = colon ? colon + 1 : text;
    uint64_t port;
    if (strlen(digits) > 5 || !parse_unsigned(digits, 10, UINT16_MAX, &port) || !port)
        return FAIL(error,
                    "\"%s\" has no port from 1 to 65535: write \"8080\", \"host:8080\", "
                    "\"[::]:8080\" or \"unix:path\"",
                    text);
    address->port = (unsigned)port;
    AUTO_FREE char *host =
        colon ? copy_bytes(text, (size_t)(colon - text)) : copy_string("localhost");
    if (!parse_host(host, (uint16_t)port, &address->inet))
        return FAIL(error,
                    "the host in \"%s\" must be an IPv4 address, an IPv6 address in brackets, "
                    "\"localhost\" or \"*\"",
                    text);
    return true;
}

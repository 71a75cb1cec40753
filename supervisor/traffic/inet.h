/* TCP addresses as the kernel tells listeners apart. */
#pragma once

#include <sys/socket.h>

#include "base/address.h"
#include "base/memory.h"

struct endpoint {
    union inet_address inet;
    bool dual; /* "[::]" that takes IPv4 clients as well */
};

socklen_t inet_length(const union inet_address *inet);
unsigned inet_port(const union inet_address *inet);
void inet_set_port(union inet_address *inet, unsigned port);
bool inet_is_wildcard(const union inet_address *inet);
bool inet_same_host(const union inet_address *a, const union inet_address *b);
/* "::ffff:a.b.c.d" as the IPv4 address that it stands for; any other unchanged. */
union inet_address inet_unmapped(union inet_address inet);
/* As `listen` spells it. */
NEVER_NULL char *inet_text(const union inet_address *inet);

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
/* 0 if a client of `destination` cannot reach it. Of those that can be reached, the kernel picks
 * the highest. */
int endpoint_rank(const struct endpoint *endpoint, const union inet_address *destination);
/* Whether some client could reach either. */
bool endpoints_overlap(const struct endpoint *a, const struct endpoint *b);

/* For an option that is an int; -1 if it cannot be read. */
int socket_option(int fd, int level, int name);
bool set_socket_option(int fd, int level, int name, int value);
/* What the kernel knows the socket by, whichever descriptor leads to it; 0 on failure. */
uint64_t socket_cookie(int fd);
/* Which of poll's `events` hold at this moment. Hang-ups and errors always count. */
int poll_now(int fd, short events);

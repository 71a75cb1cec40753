/* Ports, and a small HTTP client. An address is spelled as in `listen`: "8080", "[::1]:8080" or
 * "unix:path". */
#pragma once

#include "base/buffer.h"

/* A port that nothing uses, and that no other test gets while this one runs. */
unsigned free_port(void);
/* "127.0.0.1:" and such a port. */
const char *free_address(void);

struct page {
    int status;       /* 0 if there was no whole answer */
    const char *body; /* then, why not */
    int version;      /* the first number in the body, or -1 */
    bool last;        /* the server is closing the connection */
};

/* On a connection of its own. */
struct page http_get(const char *address, const char *path);
/* The version that "/" answers with status 200, else -1. */
int served_version(const char *address);
struct page http_receive(int fd);

/* The rest never fail the test, and are safe in any thread. */

/* A stream socket whose reads and writes give up when PATIENCE runs out. */
int patient_socket(int family);
/* -1, with errno, if it cannot. */
int connect_to(const char *address);
bool http_send(int fd, const char *path, bool keep_alive);
/* The page's body lies in `storage`. */
struct page http_receive_into(int fd, struct buffer *storage);
/* -1 if there is none. */
int first_number(const char *content);

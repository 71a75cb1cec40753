/* HTTP requests that block their thread, until they end or the fleet stops. Each thread keeps its
 * connections open. */
#pragma once

#include "base/strings.h"
#include "base/units.h"

/* How to be let in at a server. All but `user` are paths, which are read at each use, so that
 * a secret can be replaced under a running fleet. */
struct http_access {
    char *user, *password_file, *token_file;
    char *ca, *cert, *key;
};

struct http_exchange {
    const char *url;
    const char *method;               /* only where `body` or `upload` does not imply it */
    const struct http_access *access; /* for its TLS files */
    const char *user, *password;
    const struct strings *headers;
    bool direct; /* not through the proxy that the environment names */
    const char *body;
    FILE *upload;
    int64_t upload_size;
    millis timeout; /* for the whole; 0 gives up only on a transfer that stalls */
    bool endless;   /* silence is no stall */

    /* Gets the body, after `status` is set. Returning false ends the exchange, which is no error.
     */
    bool (*receive)(struct http_exchange *exchange, const char *bytes, size_t length);
    /* Asked whenever the thread is woken. Returning true ends it likewise. */
    bool (*abandon)(struct http_exchange *exchange);
    void *context;

    long status;
    bool cut_short;
};

/* False if no whole answer came. An answer with any status is true. */
bool http_perform(struct http_exchange *exchange, char **error);
/* Closes this thread's connections. */
void http_close_connections(void);

/* The first line of a file, which the caller frees. */
char *read_secret(const char *path, char **error);

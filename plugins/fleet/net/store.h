/* Where archives lie: a shared directory, or an HTTP server that takes PUT, GET and DELETE. Nothing
 * that comes from there is trusted. */
#pragma once

#include "plugins/fleet/net/http.h"

struct archive_store {
    char *url; /* or an absolute path; with no slash at its end */
    struct http_access access;
};

bool store_put(const struct archive_store *store, const char *name, int archive, int64_t size,
               char **error);
/* Stops soon after `limit` bytes. */
bool store_get(const struct archive_store *store, const char *name, int archive, int64_t limit,
               char **error);
/* What is not there counts as removed. */
bool store_remove(const struct archive_store *store, const char *name, char **error);

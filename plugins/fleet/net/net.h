/* The fleet's threads, and what they reach over the network: the store, and etcd. */
#pragma once

#include <pthread.h>
#include <sodium.h>

#include "base/json.h"
#include "base/units.h"
#include "fs/file.h"

/* ---- threads.c ---- */

bool thread_start(void (*body)(void *), void *context, char **error);
/* Tells them all to end, and waits a little for that. */
void threads_stop(void);
/* Always false outside these threads, so that their creator can tidy up after them. */
bool is_stopping(void);

void wake_threads(void);
/* Returns at once if this thread was woken since it last waited. `limit` may be NEVER. */
void await_wake(millis limit);
/* For waiting elsewhere: a descriptor, or -1, that is readable from a wake-up until
 * `clear_wake_fd`. */
int own_wake_fd(void);
void clear_wake_fd(void);

/* Only stopping cuts it short. */
void pause_for(millis duration);

/* Writes to the fleet app's log. */
PRINTF(1, 2) void note(const char *text, ...);

struct fleet_retry {
    const char *subject;
    millis delay;
    char *reason;
};

#define AUTO_RETRY __attribute__((cleanup(retry_reset)))

/* Logs the error unless it is the last one again, and pauses longer each time. */
void retry_later(struct fleet_retry *retry, const char *error);
void retry_reset(struct fleet_retry *retry);
/* Until the fleet stops: takes the step whenever the thread is woken, and again if it fails. */
void repeat_step(const char *subject, bool (*step)(void *context, char **error), void *context);

/* ---- http.c ---- */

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

    void *handle; /* libcurl's, while it is performed */
    long status;
    bool cut_short;
};

/* False if no whole answer came. An answer with any status is true. */
bool http_perform(struct http_exchange *exchange, char **error);
/* Closes this thread's connections. */
void http_close_connections(void);

/* The first line of a file, which the caller frees. */
char *read_secret(const char *path, char **error);

/* ---- store.c ---- */

struct archive_store {
    char *url; /* or an absolute path; with no slash at its end */
    struct http_access access;
};

/* Filled in before the first request, and never changed. */
extern struct archive_store store;

bool store_put(const char *app, const char *hash, int archive, int64_t size, char **error);
/* Stops soon after `limit` bytes. */
bool store_get(const char *app, const char *hash, int archive, int64_t limit, char **error);
/* What is not there counts as removed. */
bool store_remove(const char *app, const char *hash, char **error);

/* ---- etcd.c ---- */

#define ETCD_TIMEOUT (5 * SECOND)

struct etcd_cluster {
    struct strings endpoints;
    struct http_access access;
    char *prefix; /* of the fleet's keys */
};

/* Filled in before the first request, and never changed. */
extern struct etcd_cluster cluster;
/* Chooses at random the member to ask first. */
void etcd_pick_member(void);

/* `method` is such as "kv/range". `request` is JSON, and `timeout` is for each member. */
json_t *etcd_call(const char *method, const char *request, millis timeout, char **error);

struct etcd_watch {
    const char *span; /* as for etcd_read */
    bool only_deletions;
    int64_t after; /* a revision */
    /* Gets each batch of events. Without it, the first one ends the watch. */
    void (*on_events)(const json_t *events);
    /* Asked whenever the thread is woken; may be NULL. */
    bool (*abandon)(void *context);
    void *context;
};

/* True if it ended by request, or should be begun anew from a fresh read: after a compaction, or
 * because the member has stopped answering others. */
bool etcd_watch(struct etcd_watch watch, char **error);

/* ---- keyspace.c ---- */

/* etcd's keys and transactions, in the gateway's spelling: bytes are base64, and 64-bit numbers are
 * strings. Keys here are relative to the fleet's prefix, and values are JSON. A *span* is one key
 * or, if it is empty or ends in a slash, every key below. */

/* A key that does not exist was created and modified at revision 0. */
struct etcd_condition {
    const char *key; /* NULL for no condition */
    enum {
        CREATED_AT,
        MODIFIED_AT
    } kind;
    int64_t revision;
};

/* One operation, which is done only if the conditions hold. */
struct etcd_transaction {
    struct etcd_condition only_if[2];

    bool succeeded;
    int64_t revision;
    json_t *pairs; /* what a read found, if anything */
};

#define AUTO_TRANSACTION __attribute__((cleanup(transaction_free)))
void transaction_free(struct etcd_transaction *transaction);

/* These are false if etcd gave no answer. `lease` may be 0. */
bool etcd_read(struct etcd_transaction *transaction, const char *span, char **error);
bool etcd_put(struct etcd_transaction *transaction, const char *key, const char *value,
              int64_t lease, char **error);
bool etcd_delete(struct etcd_transaction *transaction, const char *key, char **error);
/* Reads, without values, the last `count` keys to be created before `revision`, the newest first.
 */
bool etcd_read_older(struct etcd_transaction *transaction, const char *span, int64_t revision,
                     int64_t count, char **error);

/* The parts of a pair. The caller frees them. A value that is not JSON is null. */
NEVER_NULL char *pair_key(const json_t *pair);
json_t *pair_value(const json_t *pair);

/* Members of a request. */
void add_span_members(struct buffer *request, const char *span);
void add_etcd_number(struct buffer *request, const char *name, int64_t number);
/* A member of an answer; 0 if it is missing, which is how etcd writes 0. */
int64_t etcd_number(const json_t *object, const char *name);

/* ---- mirror.c ---- */

struct keyspace_view {
    json_t *entries; /* etcd's pair for each key, its value decoded; NULL before the first read */
    int64_t revision;
    char *last_error; /* why it may be out of date, or NULL */
};

#define AUTO_VIEW __attribute__((cleanup(view_free)))

/* What is in the span now. */
bool view_read(struct keyspace_view *view, const char *span, char **error);
void view_free(struct keyspace_view *view);
/* NULL and 0 for a key that it lacks. */
json_t *view_value(const struct keyspace_view *view, const char *key);
int64_t view_revision(const struct keyspace_view *view, const char *key);

/* A thread's body: mirrors `directory`, and wakes the threads at each change. */
void mirror_run(void *directory);
/* The view stands still between these two. Its values never change, and may be kept. */
const struct keyspace_view *mirror_lock(void);
void mirror_unlock(void);

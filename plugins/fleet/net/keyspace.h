/* etcd's keys and transactions, in the gateway's spelling: bytes are base64, and 64-bit numbers are
 * strings. Keys here are relative to the fleet's prefix, and values are JSON. A *span* is one key
 * or, if it is empty or ends in a slash, every key below. */
#pragma once

#include "plugins/fleet/net/etcd.h"

/* Borrows it for good. */
void keyspace_use(const char *fleet_prefix);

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

/* etcd's keys and transactions, in the gateway's spelling: bytes are base64, and 64-bit numbers are
 * strings. Keys here are relative to the fleet's prefix, and values are JSON. Functions take over
 * the `json_t *` that they are given, unless it is const. */
#pragma once

#include "plugins/fleet/net/etcd.h"

/* Borrows it for good. */
void keyspace_use(const char *fleet_prefix);

/* Spans, to which a request's other members can be added. */
json_t *span_of_key(const char *key);
/* Every key below `directory`, which is "" or ends in a slash. */
json_t *span_below(const char *directory);

/* Conditions. A key that does not exist was created and modified at revision 0. */
json_t *if_created_at(const char *key, int64_t revision);
json_t *if_modified_at(const char *key, int64_t revision);

/* Operations. `lease` may be 0. */
json_t *do_put(const char *key, const json_t *value, int64_t lease);
json_t *do_delete(const char *key);
json_t *do_read(json_t *span);

struct outcome {
    bool succeeded;
    int64_t revision;
    json_t *pairs; /* what `do_read` found, if anything */
};

#define AUTO_OUTCOME __attribute__((cleanup(outcome_free)))
void outcome_free(struct outcome *outcome);

/* Does the operation if the condition, an array of them or NULL, holds. `outcome` may be NULL. */
bool transact(json_t *condition, json_t *operation, struct outcome *outcome, char **error);

/* The parts of a pair. The caller frees them. A value that is not JSON is null. */
NEVER_NULL char *pair_key(const json_t *pair);
json_t *pair_value(const json_t *pair);

json_t *etcd_integer(int64_t number);
/* A member; 0 if it is missing, which is how etcd writes 0. */
int64_t etcd_number(const json_t *object, const char *name);

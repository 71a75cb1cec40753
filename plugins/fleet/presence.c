/* The node's lease, and the key on it which says that the node is up. A master has the lease alone:
 * renewing it is how a member of etcd that hangs, and so leaves a watch silent, is found out. */
#include "plugins/fleet/fleet.h"

enum {
    RENEWALS_IN_A_LEASE = 3,
    IDENTITY_BYTES = 16,
};

static _Atomic int64_t held;
static int64_t granted; /* perhaps not yet with the node's key on it */

int64_t presence_lease(void)
{
    return held;
}

/* Tells an earlier run of this node from another node that was given the same name. */
static char *own_identity(char **error)
{
    AUTO_FREE char *path = own_path("identity");
    AUTO_BUFFER struct buffer content = {0};
    if (read_file(AT_FDCWD, path, 2 * IDENTITY_BYTES, &content) && content.length)
        return buffer_take(&content);
    unsigned char bytes[IDENTITY_BYTES];
    char hex[2 * IDENTITY_BYTES + 1];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes);
    return write_own_file(path, hex, strlen(hex), true, error) ? copy_string(hex) : NULL;
}

/* Each of these methods takes one number. */
static json_t *ask_lease(const char *method, const char *name, int64_t number, millis timeout,
                         char **error)
{
    AUTO_BUFFER struct buffer request = new_object();
    add_etcd_number(&request, name, number);
    return etcd_call(method, finish_object(&request), timeout, error);
}

static bool revoke_lease(int64_t lease, millis timeout, char **error)
{
    AUTO_JSON json_t *answer = ask_lease("lease/revoke", "ID", lease, timeout, error);
    return answer != NULL;
}

static bool grant(char **error)
{
    AUTO_JSON json_t *answer =
        ask_lease("lease/grant", "TTL", settings.lease / SECOND, ETCD_TIMEOUT, error);
    granted = etcd_number(answer, "ID");
    return answer != NULL;
}

static bool renew(char **error)
{
    millis timeout = settings.lease / RENEWALS_IN_A_LEASE;
    AUTO_JSON json_t *answer = ask_lease("lease/keepalive", "ID", granted,
                                         timeout < ETCD_TIMEOUT ? timeout : ETCD_TIMEOUT, error);
    if (answer && !etcd_number(answer, "TTL")) {
        note("the lease ran out");
        held = granted = 0;
        wake_threads();
    }
    return answer != NULL;
}

/* An earlier run's lease is ended, and with it any turn that it had. */
static bool end_old_lease(const json_t *pair, const char *identity, char **error)
{
    AUTO_JSON json_t *value = pair_value(pair);
    int64_t lease = etcd_number(pair, "lease");
    if (!same_string(string_member(value, "identity"), identity))
        return FAIL(error, "another node that is up is called %s; set `name`", settings.name);
    return lease == granted || revoke_lease(lease, ETCD_TIMEOUT, error);
}

static bool claim_name(char **error)
{
    AUTO_FREE char *identity = own_identity(error);
    AUTO_FREE char *key = format("nodes/%s", settings.name);
    AUTO_TRANSACTION struct etcd_transaction read = {0};
    if (!identity || !etcd_read(&read, key, error))
        return false;
    const json_t *pair = json_array_get(read.pairs, 0);
    if (pair && !end_old_lease(pair, identity, error))
        return false;
    AUTO_BUFFER struct buffer value = new_object();
    add_text_member(&value, "identity", identity);
    add_byte_strings_member(&value, "follow", &settings.follow);
    struct etcd_transaction write = {.only_if = {{key, CREATED_AT, 0}},
                                     .succeeded = etcd_number(pair, "lease") == granted};
    if (!write.succeeded && !etcd_put(&write, key, finish_object(&value), granted, error))
        return false;
    if (!write.succeeded)
        return FAIL(error, "the name %s was taken meanwhile", settings.name);
    held = granted;
    wake_threads();
    return true;
}

void presence_run(void *unused)
{
    (void)unused;
    AUTO_RETRY struct fleet_retry retry = {.subject = "the lease"};
    while (!is_stopping()) {
        AUTO_FREE char *error = NULL;
        if ((granted && !renew(&error)) || (!granted && !grant(&error)) ||
            (!held && settings.follow.count && !claim_name(&error))) {
            /* When etcd is back, a lease has one whole term in which to be renewed. */
            if (retry.delay > settings.lease / RENEWALS_IN_A_LEASE / 2)
                retry.delay = settings.lease / RENEWALS_IN_A_LEASE / 2;
            retry_later(&retry, error);
            continue;
        }
        retry_reset(&retry);
        pause_for(settings.lease / RENEWALS_IN_A_LEASE);
    }
}

void presence_end(void)
{
    AUTO_FREE char *error = NULL;
    if (held)
        revoke_lease(held, SECOND / 2, &error);
    http_close_connections();
}

#include "plugins/fleet/presence.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

#include "fs/file.h"
#include "plugins/fleet/local.h"
#include "plugins/fleet/net/keyspace.h"
#include "plugins/fleet/net/threads.h"
#include "plugins/fleet/settings.h"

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

/* Tells this node's earlier life from another node that was given the same name. */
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
    if (replace_file(path, hex, strlen(hex), true))
        return copy_string(hex);
    set_error(error, "cannot write %s: %m", path);
    return NULL;
}

static json_t *about_lease(const char *method, int64_t lease, millis timeout, char **error)
{
    return etcd_call(method, json_pack("{so}", "ID", etcd_integer(lease)), timeout, error);
}

static bool grant(char **error)
{
    json_t *request = json_pack("{so}", "TTL", etcd_integer(settings.lease / SECOND));
    AUTO_JSON json_t *answer = etcd_call("lease/grant", request, ETCD_TIMEOUT, error);
    granted = etcd_number(answer, "ID");
    return answer != NULL;
}

static bool renew(char **error)
{
    millis timeout = settings.lease / RENEWALS_IN_A_LEASE;
    AUTO_JSON json_t *answer = about_lease("lease/keepalive", granted,
                                           timeout < ETCD_TIMEOUT ? timeout : ETCD_TIMEOUT, error);
    if (answer && !etcd_number(answer, "TTL")) {
        note("the lease ran out");
        held = granted = 0;
        ring();
    }
    return answer != NULL;
}

/* An earlier life's lease is ended, and with it any turn that it had. */
static bool make_way(const json_t *pair, const char *identity, char **error)
{
    AUTO_JSON json_t *value = pair_value(pair);
    int64_t lease = etcd_number(pair, "lease");
    if (!same_string(string_member(value, "identity"), identity))
        return FAIL(error, "another node that is up is called %s; set `name`", settings.name);
    AUTO_JSON json_t *answer =
        lease == granted ? json_object() : about_lease("lease/revoke", lease, ETCD_TIMEOUT, error);
    return answer != NULL;
}

static bool claim_name(char **error)
{
    AUTO_FREE char *identity = own_identity(error);
    AUTO_FREE char *key = format("nodes/%s", settings.name);
    AUTO_OUTCOME struct outcome read = {0};
    if (!identity || !transact(NULL, do_read(span_of_key(key)), &read, error))
        return false;
    const json_t *pair = json_array_get(read.pairs, 0);
    if (pair && !make_way(pair, identity, error))
        return false;
    AUTO_JSON json_t *value = json_pack("{soso}", "identity", json_text(identity), "follow",
                                        json_from_strings(&settings.follow));
    AUTO_OUTCOME struct outcome write = {.succeeded = etcd_number(pair, "lease") == granted};
    if (!write.succeeded &&
        !transact(if_created_at(key, 0), do_put(key, value, granted), &write, error))
        return false;
    if (!write.succeeded)
        return FAIL(error, "the name %s was taken meanwhile", settings.name);
    held = granted;
    ring();
    return true;
}

void presence_run(void *unused)
{
    (void)unused;
    AUTO_RETRY struct retry retry = {.subject = "the lease"};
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
        rest(settings.lease / RENEWALS_IN_A_LEASE);
    }
}

void presence_end(void)
{
    AUTO_FREE char *error = NULL;
    if (held)
        json_decref(about_lease("lease/revoke", held, SECOND / 2, &error));
    http_hang_up();
}

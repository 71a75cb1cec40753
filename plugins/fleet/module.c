/* The fleet: one master copy of an app, deployed to every node. docs/fleet.md is the manual, and
 * rollout.h has the model. */
#include <curl/curl.h>

#include "plugins/fleet/follower.h"
#include "plugins/fleet/methods.h"
#include "plugins/fleet/net/threads.h"
#include "plugins/fleet/presence.h"
#include "plugins/fleet/settings.h"

static struct follower **followers;

static int fail(const char *context, const char *error)
{
    note("%s%s", context, error);
    return 1;
}

static int load(molt_domain *domain)
{
    local_use(domain);
    if (sodium_init() < 0 || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return fail("", "libsodium or libcurl cannot start");
    json_object_seed(0);
    AUTO_FREE char *error = NULL;
    /* It holds nothing, so this can only fail; how it fails shows whether it may act. */
    if (local_release(molt_name(domain), false, NULL, &error) == MOLT_DENIED)
        return fail("the fleet app: ", error);
    AUTO_JSON json_t *data = NULL;
    if (local_ask("data.get", json_object(), &data, &error) ||
        !settings_load(json_object_get(data, "value"), &error))
        return fail("the fleet's `data`: ", error);
    etcd_use(&settings.etcd);
    keyspace_use(settings.prefix);
    return 0;
}

static bool open_apps(char **error)
{
    publishers = allocate(settings.publish.count + 1, sizeof(struct publisher *));
    followers = allocate(settings.follow.count + 1, sizeof(struct follower *));
    for (size_t i = 0; i < settings.publish.count; i++)
        if (!(publishers[i] = publisher_open(settings.publish.items[i], error)))
            return false;
    for (size_t i = 0; i < settings.follow.count; i++)
        if (!(followers[i] = follower_open(settings.follow.items[i], error)))
            return false;
    return true;
}

static bool start_threads(char **error)
{
    /* Only the master hears of every node, so that a roll-out's cost grows with their number, and
     * not with its square. */
    static char everything[] = "", releases[] = "releases/";
    bool started = thread_start(mirror_run, *publishers ? everything : releases, error) &&
                   thread_start(presence_run, NULL, error);
    for (struct publisher **publisher = publishers; started && *publisher; publisher++)
        started = thread_start(publisher_run, *publisher, error);
    for (struct follower **follower = followers; started && *follower; follower++)
        started = thread_start(follower_run, *follower, error);
    return started;
}

static int start(molt_domain *domain)
{
    (void)domain;
    AUTO_FREE char *error = NULL;
    if (!local_ask("events", json_object(), NULL, &error) && open_apps(&error) &&
        start_threads(&error))
        return 0;
    threads_stop();
    return fail("", error);
}

static void stop(molt_domain *domain, const char *reason)
{
    (void)domain, (void)reason;
    threads_stop();
    presence_end();
}

static void event(molt_domain *domain, molt_event kind, const char *detail)
{
    (void)domain, (void)detail;
    if (kind == MOLT_NOTIFICATION)
        ring();
}

MOLT_MODULE(.version = MOLT_VERSION, .load = load, .start = start, .stop = stop, .event = event,
            .methods = MOLT_METHODS({"status", method_status}, {"publish", method_publish},
                                    {"rollback", method_rollback}, {"progress", method_progress}));

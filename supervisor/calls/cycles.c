/* Calls that form a cycle during a swap.
 *
 * A call to an app whose domains are draining waits for their successors, and those wait for the
 * draining ones to finish their calls. If one of these waits for the new call in turn, however
 * indirectly, nothing would move until a timeout. That domain therefore gets the call. */
#include "supervisor/calls/calls.h"

static uint64_t searches;

static struct domain *search(struct client *client, const struct app *app);

static struct domain *search_callers(const struct calls *calls, const struct app *app)
{
    EACH (call, calls) {
        struct domain *found = search(caller_of(call), app);
        if (found)
            return found;
    }
    return NULL;
}

static struct domain *search_hosts_callers(const struct app *app)
{
    struct domain *found = NULL;
    EACH (client, &clients)
        if (!found && client->host_calls)
            found = search(client, app);
    return found;
}

/* Goes from `client` to all who wait for it. */
static struct domain *search(struct client *client, const struct app *app)
{
    if (!client || client->searched == searches)
        return NULL;
    client->searched = searches;
    if (!client->domain)
        return client == host_client() ? search_hosts_callers(app) : NULL;
    struct domain *domain = client->domain;
    const struct app *own = app_of(domain);
    bool draining = domain->state == DOMAIN_DRAINING && domain->call_count;
    if (draining && own == app)
        return domain;
    struct domain *found = search_callers(&domain->calls, app);
    return !found && draining ? search_callers(&own->calls, app) : found;
}

struct domain *cycle_closed_by(struct client *caller, const struct app *app)
{
    if (!caller->domain && caller != host_client())
        return NULL;
    searches++;
    return app_keeps_calls_waiting(app) ? search(caller, app) : NULL;
}

/* The control API: who may ask what. */
#include "supervisor/api/api.h"
#include "supervisor/api/methods.h"
#include "supervisor/calls/calls.h"

struct slice parameter(const struct rpc *rpc, const char *name)
{
    return rpc->params.bytes ? value_member(rpc->params, name) : rpc->params;
}

bool flag_parameter(const struct rpc *rpc, const char *name, bool otherwise)
{
    struct slice value = parameter(rpc, name);
    return value.bytes ? value.bytes[0] == 't' : otherwise;
}

bool string_parameter(struct rpc *rpc, const char *name, bool required, char **text)
{
    struct slice value = parameter(rpc, name);
    bool absent = !value.bytes || value.bytes[0] == 'n';
    *text = absent ? NULL : value_string(value);
    if (*text || (absent && !required))
        return true;
    request_fail(rpc->request, RPC_INVALID_PARAMS, "\"%s\" must be a string", name);
    return false;
}

struct generation *own_generation(const struct rpc *rpc)
{
    const struct domain *asker = rpc->client->domain;
    return asker && app_of(asker) == rpc->app ? asker->generation : NULL;
}

enum subject {
    NO_APP,
    ANY_APP, /* one may be named */
    ONE_APP,
    OWN_APP,    /* a domain needs no access for its own, and need not name it */
    CALLED_APP, /* a domain needs no access for those in `may_call` */
};

static const struct method_entry {
    const char *name;
    enum control_access access;
    enum subject subject;
    rpc_method *handle;
} methods[] = {
    {"call", CONTROL_FULL, CALLED_APP, method_call},
    {"data.get", CONTROL_FULL, OWN_APP, method_data_get},
    {"data.set", CONTROL_FULL, OWN_APP, method_data_set},
    {"handle.drop", CONTROL_NONE, NO_APP, method_drop_handle},
    {"crashed", CONTROL_NONE, NO_APP, method_crashed},
    {"status", CONTROL_READ, ANY_APP, method_status},
    {"history", CONTROL_READ, ONE_APP, method_history},
    {"inspect", CONTROL_READ, ONE_APP, method_inspect},
    {"paths", CONTROL_READ, ONE_APP, method_paths},
    {"events", CONTROL_READ, ANY_APP, method_events},
    {"logs", CONTROL_FULL, ONE_APP, method_logs},
    {"start", CONTROL_FULL, ONE_APP, method_start},
    {"stop", CONTROL_FULL, ONE_APP, method_stop},
    {"restart", CONTROL_FULL, ONE_APP, method_restart},
    {"reload", CONTROL_FULL, ONE_APP, method_reload},
    {"recycle", CONTROL_FULL, ONE_APP, method_recycle},
    {"rollback", CONTROL_FULL, ONE_APP, method_rollback},
    {"hold", CONTROL_FULL, ONE_APP, method_hold},
    {"release", CONTROL_FULL, ONE_APP, method_release},
    {"signal", CONTROL_FULL, ONE_APP, method_signal},
    {"apply", CONTROL_FULL, NO_APP, method_apply},
    {"add", CONTROL_FULL, NO_APP, method_add},
    {"remove", CONTROL_FULL, ONE_APP, method_remove},
    {"serve", CONTROL_FULL, NO_APP, method_serve},
    {"upgrade", CONTROL_FULL, NO_APP, method_upgrade},
    {"shutdown", CONTROL_FULL, NO_APP, method_shutdown},
};

static bool is_allowed(const struct client *client, const struct method_entry *method,
                       const char *app)
{
    /* To call a handle, one needs only to hold it. */
    if (client->access >= method->access || (method->subject == CALLED_APP && !app))
        return true;
    if (!client->domain)
        return false;
    if (method->subject == OWN_APP)
        return same_string(app, app_of(client->domain)->settings->name);
    return method->subject == CALLED_APP &&
           strings_contain(&settings_of(client->domain)->may_call, app);
}

static void deny(const struct rpc *rpc, const struct method_entry *method, const char *app)
{
    if (!rpc->client->domain)
        request_fail(rpc->request, RPC_DENIED, "permission denied: control_group may only read");
    else if (method->subject == CALLED_APP)
        request_fail(rpc->request, RPC_DENIED,
                     "permission denied: \"%s\" is not in the may_call of \"%s\"", app,
                     app_of(rpc->client->domain)->settings->name);
    else
        request_fail(rpc->request, RPC_DENIED,
                     "permission denied: for that, \"%s\" needs control = \"%s\"",
                     app_of(rpc->client->domain)->settings->name,
                     method->access == CONTROL_FULL ? "full" : "read");
}

static void invoke(struct rpc *rpc, const struct method_entry *method)
{
    const struct domain *asker = rpc->client->domain;
    bool own_by_default = method->subject == OWN_APP && asker;
    AUTO_FREE char *name = NULL;
    if (method->subject != NO_APP &&
        !string_parameter(rpc, "app",
                          method->subject == ONE_APP || (method->subject == OWN_APP && !asker),
                          &name))
        return;
    const char *app = !name && own_by_default ? app_of(asker)->settings->name : name;
    if (!is_allowed(rpc->client, method, app)) {
        deny(rpc, method, app);
        return;
    }
    rpc->app = find_app(app);
    bool for_host =
        method->subject == CALLED_APP && !rpc->app && host_client() && same_string(app, HOST_APP);
    if (app && !for_host &&
        (!rpc->app ||
         (rpc->app->intent.removed && !own_generation(rpc) && method->access == CONTROL_FULL))) {
        AUTO_FREE char *why = describe_unknown_app(app);
        request_fail(rpc->request, RPC_NO_SUCH_APP, "%s", why);
    } else {
        method->handle(rpc);
    }
}

void dispatch(struct client *client, const struct message *message)
{
    struct rpc rpc = {client, request_new(client->peer, message->id), message->params, NULL};
    AUTO_FREE char *name = value_string(message->method);
    const struct method_entry *method = methods;
    while (method < methods + COUNT(methods) && !same_string(name, method->name))
        method++;
    if (method == methods + COUNT(methods))
        request_fail(rpc.request, RPC_NO_SUCH_METHOD, "there is no method %.*s",
                     (int)(message->method.length < 100 ? message->method.length : 100),
                     message->method.bytes);
    else if (rpc.params.bytes && rpc.params.bytes[0] != '{')
        request_fail(rpc.request, RPC_INVALID_PARAMS, "\"params\" must be an object");
    else
        invoke(&rpc, method);
}

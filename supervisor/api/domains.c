/* Methods that domains use: calls, handles and data. */
#include <signal.h>

#include "supervisor/api/methods.h"
#include "supervisor/apps/data.h"
#include "supervisor/calls/calls.h"
#include "supervisor/calls/handles.h"
#include "supervisor/process/tree.h"
#include "supervisor/world/exports.h"

#define DEFAULT_TIMEOUT (30 * SECOND)

enum {
    /* What the supervisor's own envelope may add to a call. */
    ENVELOPE_SIZE = 256,
};

/* Of a call's parameters. */
enum member {
    APP,
    METHOD,
    PARAMS,
    DOMAIN,
    TIMEOUT,
    HANDLE,
    MEMBERS,
};

static const char *const member_names[MEMBERS] = {"app",    "method",  "params",
                                                  "domain", "timeout", "handle"};

static struct buffer params_for_domain(const struct client *client, struct slice method,
                                       struct slice handle, struct slice params)
{
    struct buffer out = new_object();
    add_value_member(&out, "method", method);
    if (client->domain)
        add_text_member(&out, "from", app_of(client->domain)->settings->name);
    else if (client == host_client())
        add_text_member(&out, "from", HOST_APP);
    add_value_member(&out, "handle", handle);
    add_value_member(&out, "params", params);
    close_object(&out);
    return out;
}

static bool read_positive(struct slice value, int64_t *number)
{
    return !value.bytes || value.bytes[0] == 'n' ||
           (value_integer(value, number) && *number > 0 && *number < INT64_MAX / 2);
}

static bool refuse(const struct rpc *rpc, const char *why)
{
    request_fail(rpc->request, RPC_INVALID_PARAMS, "%s", why);
    return false;
}

static bool read_members(const struct rpc *rpc, const struct slice *values, int64_t *domain,
                         int64_t *timeout)
{
    if (!values[METHOD].bytes || values[METHOD].bytes[0] != '"')
        return refuse(rpc, "\"method\" must be a string");
    return (read_positive(values[DOMAIN], domain) && read_positive(values[TIMEOUT], timeout)) ||
           refuse(rpc, "\"domain\" and \"timeout\" must be positive whole numbers");
}

/* A call to a handle is one to its home. */
static bool address(struct rpc *rpc, const struct slice *values, int64_t *domain)
{
    bool names_app = values[APP].bytes && values[APP].bytes[0] == '"';
    if (!values[HANDLE].bytes)
        return names_app || refuse(rpc, "\"app\" must be a string");
    if (names_app || *domain)
        return refuse(rpc, "\"handle\" goes without \"app\" and \"domain\"");
    const struct domain *home = handle_home(rpc->client, values[HANDLE], rpc->request);
    if (home) {
        rpc->app = app_of(home);
        *domain = (int64_t)home->id;
    }
    return home != NULL;
}

static bool admit(const struct rpc *rpc)
{
    if (rpc->app && !rpc->app->settings->methods)
        request_fail(rpc->request, RPC_FAILED,
                     "%s is a command, and serves no methods without methods = true",
                     rpc->app->settings->name);
    else if (rpc->params.length + ENVELOPE_SIZE > MESSAGE_LIMIT)
        request_fail(rpc->request, RPC_LIMIT, "the call is too large: the limit is %s",
                     size_label(MESSAGE_LIMIT).text);
    else
        return true;
    return false;
}

void method_call(struct rpc *rpc)
{
    struct slice values[MEMBERS];
    value_members(rpc->params, member_names, values, MEMBERS);
    int64_t domain = 0, timeout = DEFAULT_TIMEOUT;
    if (!read_members(rpc, values, &domain, &timeout) || !address(rpc, values, &domain) ||
        !admit(rpc))
        return;
    struct buffer params =
        params_for_domain(rpc->client, values[METHOD], values[HANDLE], values[PARAMS]);
    begin_call(
        (struct call_plan){rpc->client, rpc->request, rpc->app, (uint64_t)domain, params, timeout});
}

void method_serve(struct rpc *rpc)
{
    const struct client *host = host_client();
    const char *refusal = rpc->client->domain           ? "a domain cannot be the host"
                          : host && host != rpc->client ? "another client is the host"
                          : find_app(HOST_APP)          ? "an app is called \"" HOST_APP "\""
                                                        : NULL;
    if (refusal) {
        request_fail(rpc->request, RPC_FAILED, "%s", refusal);
        return;
    }
    if (!host)
        set_host(rpc->client);
    request_answer(rpc->request, slice_of(NULL));
}

void method_drop_handle(struct rpc *rpc)
{
    handle_drop(rpc->client, parameter(rpc, "handle"), rpc->request);
}

void method_data_get(struct rpc *rpc)
{
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *error = NULL;
    AUTO_BUFFER struct buffer value = {0};
    if (!string_parameter(rpc, "key", false, &key))
        return;
    if (!data_get(rpc->app, own_generation(rpc), key, &value, &error)) {
        request_fail(rpc->request, RPC_FAILED, "%s", error);
        return;
    }
    AUTO_BUFFER struct buffer out = new_object();
    if (value.length)
        add_raw_member(&out, "value", value.bytes);
    request_answer(rpc->request, slice_of(finish_object(&out)));
}

void method_data_set(struct rpc *rpc)
{
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *error = NULL;
    if (!string_parameter(rpc, "key", true, &key))
        return;
    if (data_set(rpc->app, own_generation(rpc), key, parameter(rpc, "value"), &error))
        request_answer(rpc->request, slice_of(NULL));
    else
        request_fail(rpc->request, RPC_FAILED, "%s", error);
}

void method_crashed(struct rpc *rpc)
{
    struct domain *domain = rpc->client->domain;
    int64_t signal;
    if (!domain || settings_of(domain)->on_crash != CRASH_HOLD || !tree_runs(domain->world->tree) ||
        !value_integer(parameter(rpc, "signal"), &signal) || signal < 1 || signal >= NSIG) {
        request_fail(rpc->request, RPC_INVALID_REQUEST, "that is for a runner that has crashed");
        return;
    }
    hold_runner(domain, (int)signal);
    request_answer(rpc->request, slice_of(NULL));
}

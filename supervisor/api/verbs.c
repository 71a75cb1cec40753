/* Methods that act on one app. */
#include "supervisor/api/methods.h"
#include "supervisor/config/config.h"
#include "supervisor/process/tree.h"

/* Whoever starts an app anew expects its `env_file` to be read anew. */
static bool refresh_settings(const struct rpc *rpc)
{
    struct app *app = rpc->app;
    AUTO_FREE char *error = NULL;
    struct settings *fresh = settings_refresh(app->settings, &error);
    if (!fresh) {
        request_fail(rpc->request, RPC_FAILED, "%s", error);
        return false;
    }
    if (!same_string(fresh->text, app->settings->text))
        app_adopt_settings(app, fresh);
    settings_drop(fresh);
    return true;
}

void method_start(struct rpc *rpc)
{
    const struct app *app = rpc->app;
    if (app->candidate || app_state(app) == APP_RUNNING || refresh_settings(rpc))
        app_start(rpc->app, reply_later(rpc));
}

void method_stop(struct rpc *rpc)
{
    app_stop(rpc->app, reply_later(rpc));
}

void method_restart(struct rpc *rpc)
{
    if (refresh_settings(rpc))
        app_restart(rpc->app, reply_later(rpc));
}

void method_reload(struct rpc *rpc)
{
    if (refresh_settings(rpc))
        app_reload(rpc->app, flag_parameter(rpc, "force", false), reply_later(rpc));
}

void method_recycle(struct rpc *rpc)
{
    app_recycle(rpc->app, "by request", reply_later(rpc));
}

void method_rollback(struct rpc *rpc)
{
    AUTO_FREE char *snapshot = NULL;
    if (string_parameter(rpc, "snapshot", false, &snapshot))
        app_rollback(rpc->app, snapshot, flag_parameter(rpc, "force", false), reply_later(rpc));
}

void method_hold(struct rpc *rpc)
{
    if (!rpc->app->settings->source) {
        request_fail(rpc->request, RPC_FAILED, "it has no source of its own to hold");
        return;
    }
    client_hold(rpc->client, rpc->app);
    request_answer(rpc->request, slice_of(NULL));
}

void method_release(struct rpc *rpc)
{
    const char *name = rpc->app->settings->name;
    if (strings_contain(&rpc->client->holds, name))
        client_end_hold(rpc->client, name, flag_parameter(rpc, "deploy", false), reply_later(rpc));
    else
        request_fail(rpc->request, RPC_FAILED, "this connection has no hold on it");
}

void method_signal(struct rpc *rpc)
{
    AUTO_FREE char *name = NULL;
    if (!string_parameter(rpc, "signal", true, &name))
        return;
    int signal = signal_from_name(name);
    if (!signal) {
        request_fail(rpc->request, RPC_INVALID_PARAMS, "there is no signal \"%s\"", name);
        return;
    }
    struct app *app = rpc->app;
    int64_t only = 0;
    struct slice named = parameter(rpc, "domain");
    if (named.bytes && !value_integer(named, &only))
        only = -1;
    const struct generation *meant = app->live ? app->live : app->candidate;
    int64_t count = 0;
    EACH_GENERATION (generation, app) {
        EACH (domain, &generation->domains) {
            if (only ? domain->id != (uint64_t)only : generation != meant || !domain->active)
                continue;
            tree_signal(domain->world->tree, signal);
            count++;
        }
    }
    AUTO_BUFFER struct buffer result = {0};
    add_number_member(&result, NULL, count);
    if (count)
        request_answer(rpc->request, slice_of(result.bytes));
    else
        request_fail(rpc->request, RPC_NOT_RUNNING,
                     only ? "it has no such domain" : "it is not running");
}

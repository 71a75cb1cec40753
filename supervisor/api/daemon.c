/* Methods that act on molt as a whole, and on which apps it has. */
#include "supervisor/daemon/daemon.h"
#include "supervisor/api/methods.h"
#include "supervisor/loop/kept.h"

void method_apply(struct rpc *rpc)
{
    apply_config(rpc->request, NULL);
}

void method_upgrade(struct rpc *rpc)
{
    AUTO_FREE char *program = NULL;
    if (string_parameter(rpc, "program", false, &program))
        begin_upgrade(program ? program : supervisor.program, rpc->request);
}

void method_shutdown(struct rpc *rpc)
{
    /* With the keeper holding it too, the connection closes only when all of molt has gone. */
    if (!rpc->client->domain)
        kept_add(peer_fd(rpc->client->peer));
    answer_after_shutdown(rpc->request);
    begin_shutdown(0, "by request");
}

/* As config_load takes it. */
static json_t *read_origin(struct slice text, char **error)
{
    json_error_t problem;
    AUTO_JSON json_t *params =
        json_loadb(text.bytes ? text.bytes : "{}", text.bytes ? text.length : 2,
                   JSON_REJECT_DUPLICATES, &problem);
    json_t *app = json_object_get(params, "settings");
    const char *name = string_member(params, "app"), *home = string_member(params, "home");
    if (!params)
        set_error(error, "%s", problem.text);
    else if (!name || !json_is_object(app) || (home && home[0] != '/'))
        set_error(error, "\"app\" must be a string, \"settings\" an object, and \"home\" absolute");
    else if (json_object_get(app, "name") && !same_string(string_member(app, "name"), name))
        set_error(error, "the settings give another name than \"%s\"", name);
    if (*error)
        return NULL;
    json_object_set_new(app, "name", json_string(name));
    return json_pack("{sOss}", "app", app, "home", home ? home : "/");
}

void method_add(struct rpc *rpc)
{
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *origin = read_origin(rpc->params, &error);
    if (origin)
        add_guest(origin, rpc->request);
    else
        request_fail(rpc->request, RPC_BAD_CONFIG, "%s", error);
}

void method_remove(struct rpc *rpc)
{
    if (rpc->app->world->guest)
        remove_guest(rpc->app, rpc->request);
    else
        request_fail(rpc->request, RPC_FAILED, "%s is in the config: remove it there, and apply",
                     rpc->app->settings->name);
}

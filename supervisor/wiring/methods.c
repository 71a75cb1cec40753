/* The control API: who may ask what, and each method's parameters. */
#include "base/spelling.h"
#include "base/text.h"
#include "supervisor/loop/kept.h"
#include "supervisor/state/files.h"
#include "supervisor/wiring/hosting.h"

static struct slice parameter(const struct ask *ask, const char *name)
{
    return ask->params.bytes ? value_member(ask->params, name) : ask->params;
}

static bool flag(const struct ask *ask, const char *name, bool otherwise)
{
    struct slice value = parameter(ask, name);
    return value.bytes ? value.bytes[0] == 't' : otherwise;
}

/* False, with the request answered, if it is not a string, or is missing though `required`. */
static bool string_parameter(struct ask *ask, const char *name, bool required, char **text)
{
    struct slice value = parameter(ask, name);
    bool absent = !value.bytes || value.bytes[0] == 'n';
    *text = absent ? NULL : value_string(value);
    if (*text || (absent && !required))
        return true;
    request_fail(ask->request, RPC_INVALID_PARAMS, "\"%s\" must be a string", name);
    return false;
}

static void answer_with(struct request *request, const struct buffer *result)
{
    request_answer(request, (struct slice){result->bytes, result->length});
}

static struct waiter *ticket(const struct ask *ask)
{
    return ticket_for(ask->request, flag(ask, "progress", false));
}

static void method_status(struct ask *ask)
{
    answer_status(ask->request, ask->io, flag(ask, "usage", true));
}

static void on_history(void *request, const char *array)
{
    request_answer(request, slice_of(array));
}

static void method_history(struct ask *ask)
{
    AUTO_FREE char *directory = app_directory(ask->io);
    tell_events();
    history_read(directory, on_history, ask->request);
}

static void method_events(struct ask *ask)
{
    subscribe(ask->client, ask->io ? ask->io->name : NULL);
    request_answer(ask->request, slice_of(NULL));
}

/* Whoever starts an app anew expects its `env_file` to be read anew. */
static bool refresh_settings(const struct ask *ask)
{
    struct app *app = ask->io->app;
    AUTO_FREE char *error = NULL;
    struct settings *fresh = settings_refresh(app->settings, &error);
    if (!fresh) {
        request_fail(ask->request, RPC_FAILED, "%s", error);
        return false;
    }
    if (!same_string(fresh->text, app->settings->text))
        adopt_settings(app, fresh);
    settings_drop(fresh);
    return true;
}

static void method_start(struct ask *ask)
{
    const struct app *app = ask->io->app;
    if (app->candidate || app_state(app) == APP_RUNNING || refresh_settings(ask))
        app_start(ask->io->app, ticket(ask));
}

static void method_stop(struct ask *ask)
{
    app_stop(ask->io->app, ticket(ask));
}

static void method_restart(struct ask *ask)
{
    if (refresh_settings(ask))
        app_restart(ask->io->app, ticket(ask));
}

static void method_reload(struct ask *ask)
{
    if (refresh_settings(ask))
        app_reload(ask->io->app, true, flag(ask, "force", false), ticket(ask));
}

static void method_recycle(struct ask *ask)
{
    app_recycle(ask->io->app, "by request", ticket(ask));
}

static void method_rollback(struct ask *ask)
{
    AUTO_FREE char *snapshot = NULL;
    if (string_parameter(ask, "snapshot", false, &snapshot))
        app_rollback(ask->io->app, snapshot, flag(ask, "force", false), ticket(ask));
}

static void method_hold(struct ask *ask)
{
    if (!ask->io->watcher) {
        request_fail(ask->request, RPC_FAILED, "it has no source of its own to hold");
        return;
    }
    take_hold(ask->client, ask->io);
    request_answer(ask->request, slice_of(NULL));
}

static void method_release(struct ask *ask)
{
    struct app_io *io = ask->io;
    bool deploy = flag(ask, "deploy", false);
    if (!release_hold(ask->client, io->name, deploy))
        request_fail(ask->request, RPC_FAILED, "this connection has no hold on it");
    else if (deploy && !io->holds && io->app->wanted)
        app_reload(io->app, false, false, ticket(ask));
    else
        world_answer(io->app, ticket(ask), NULL);
}

static void method_signal(struct ask *ask)
{
    AUTO_FREE char *name = NULL;
    if (!string_parameter(ask, "signal", true, &name))
        return;
    int signal = signal_from_name(name);
    if (!signal) {
        request_fail(ask->request, RPC_INVALID_PARAMS, "there is no signal \"%s\"", name);
        return;
    }
    struct app *app = ask->io->app;
    int64_t only = 0;
    struct slice named = parameter(ask, "domain");
    if (named.bytes && !value_integer(named, &only))
        only = -1;
    const struct generation *meant = app->live ? app->live : app->candidate;
    uint64_t count = 0;
    EACH_GENERATION (generation, app) {
        EACH (domain, &generation->domains) {
            if (only ? domain->id != (uint64_t)only : generation != meant || !domain->active)
                continue;
            tree_signal(((struct domain_io *)domain->world)->tree, signal);
            count++;
        }
    }
    AUTO_BUFFER struct buffer result = {0};
    add_number(&result, count);
    if (count)
        answer_with(ask->request, &result);
    else
        request_fail(ask->request, RPC_NOT_RUNNING,
                     only ? "it has no such domain" : "it is not running");
}

/* The asker's generation, if it is asking about its own app. */
static struct generation *own_generation(const struct ask *ask)
{
    const struct domain_io *asker = ask->client->domain;
    return asker && app_of(asker) == ask->io ? asker->domain->generation : NULL;
}

static void method_data_get(struct ask *ask)
{
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *error = NULL;
    AUTO_BUFFER struct buffer value = {0};
    if (!string_parameter(ask, "key", false, &key))
        return;
    if (!data_get(ask->io, own_generation(ask), key, &value, &error)) {
        request_fail(ask->request, RPC_FAILED, "%s", error);
        return;
    }
    AUTO_FREE char *result =
        value.length ? format("{\"value\":%s}", value.bytes) : copy_string("{}");
    request_answer(ask->request, slice_of(result));
}

static void method_data_set(struct ask *ask)
{
    AUTO_FREE char *key = NULL;
    AUTO_FREE char *error = NULL;
    if (!string_parameter(ask, "key", true, &key))
        return;
    if (data_set(ask->io, own_generation(ask), key, parameter(ask, "value"), &error))
        request_answer(ask->request, slice_of(NULL));
    else
        request_fail(ask->request, RPC_FAILED, "%s", error);
}

static void method_apply(struct ask *ask)
{
    apply_config(ask->request, NULL);
}

static void method_upgrade(struct ask *ask)
{
    AUTO_FREE char *program = NULL;
    if (string_parameter(ask, "program", false, &program))
        begin_upgrade(program ? program : supervisor.program, ask->request);
}

static void method_shutdown(struct ask *ask)
{
    /* With the keeper holding it too, the connection closes only when all of molt has gone. */
    if (!ask->client->domain)
        kept_add(peer_fd(ask->client->peer));
    answer_after_shutdown(ask->request);
    begin_shutdown(0, "by request");
}

enum subject {
    NO_APP,
    ANY_APP, /* one may be named */
    ONE_APP,
    OWN_APP,    /* a domain needs no access for its own, and need not name it */
    CALLED_APP, /* a domain needs no access for those in `may_call` */
};

static const struct method {
    const char *name;
    enum control_access access;
    enum subject subject;
    void (*handle)(struct ask *ask);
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

static bool is_allowed(const struct client *client, const struct method *method, const char *app)
{
    /* To call a handle, one needs only to hold it. */
    if (client->access >= method->access || (method->subject == CALLED_APP && !app))
        return true;
    if (!client->domain)
        return false;
    if (method->subject == OWN_APP)
        return same_string(app, app_of(client->domain)->name);
    return method->subject == CALLED_APP &&
           strings_contain(&settings_of(client->domain)->may_call, app);
}

static void deny(const struct ask *ask, const struct method *method, const char *app)
{
    if (!ask->client->domain)
        request_fail(ask->request, RPC_DENIED, "permission denied: control_group may only read");
    else if (method->subject == CALLED_APP)
        request_fail(ask->request, RPC_DENIED,
                     "permission denied: \"%s\" is not in the may_call of \"%s\"", app,
                     app_of(ask->client->domain)->name);
    else
        request_fail(
            ask->request, RPC_DENIED, "permission denied: for that, \"%s\" needs control = \"%s\"",
            app_of(ask->client->domain)->name, method->access == CONTROL_FULL ? "full" : "read");
}

char *describe_unknown_app(const char *name)
{
    struct spelling spelling = {.wrong = name};
    EACH_APP (io)
        spelling_consider(&spelling, io->name);
    AUTO_FREE char *hint = spelling_hint(&spelling);
    return format("there is no app \"%s\"%s", name, hint);
}

static void fail_no_such_app(struct request *request, const char *name)
{
    AUTO_FREE char *why = describe_unknown_app(name);
    request_fail(request, RPC_NO_SUCH_APP, "%s", why);
}

static void invoke(struct ask *ask, const struct method *method)
{
    const struct domain_io *asker = ask->client->domain;
    bool own_by_default = method->subject == OWN_APP && asker;
    AUTO_FREE char *name = NULL;
    if (method->subject != NO_APP &&
        !string_parameter(ask, "app",
                          method->subject == ONE_APP || (method->subject == OWN_APP && !asker),
                          &name))
        return;
    const char *app = !name && own_by_default ? app_of(asker)->name : name;
    if (!is_allowed(ask->client, method, app)) {
        deny(ask, method, app);
        return;
    }
    ask->io = find_app(app);
    bool for_host =
        method->subject == CALLED_APP && !ask->io && host_client() && same_string(app, HOST_APP);
    if (app && !for_host &&
        (!ask->io || (ask->io->removed && !own_generation(ask) && method->access == CONTROL_FULL)))
        fail_no_such_app(ask->request, app);
    else
        method->handle(ask);
}

void dispatch(struct client *client, const struct message *message)
{
    struct ask ask = {client, request_new(client->peer, message->id), message->params, NULL};
    const struct method *method = methods;
    while (method < methods + COUNT(methods) && !value_is(message->method, method->name))
        method++;
    if (method == methods + COUNT(methods))
        request_fail(ask.request, RPC_NO_SUCH_METHOD, "there is no method %.*s",
                     (int)(message->method.length < 100 ? message->method.length : 100),
                     message->method.bytes);
    else if (ask.params.bytes && ask.params.bytes[0] != '{')
        request_fail(ask.request, RPC_INVALID_PARAMS, "\"params\" must be an object");
    else
        invoke(&ask, method);
}

/* Apps that a client adds and removes. They are in no config, so `apply` leaves them alone. */
#include "supervisor/wiring/hosting.h"

/* An `add` until its app is ready; a `remove`, or an `add` that failed, until the name is free. */
struct visit {
    TAILQ_ENTRY(visit) link;
    struct app_io *io;
    struct request *request;
    char *failure;
    struct event *timer;
};

static TAILQ_HEAD(, visit) departures = TAILQ_HEAD_INITIALIZER(departures);
static size_t visits;

bool guests_pending(void)
{
    return visits > 0;
}

static struct visit *new_visit(struct app_io *io, struct request *request)
{
    struct visit *visit = NEW(struct visit);
    *visit = (struct visit){.io = io, .request = request};
    visits++;
    return visit;
}

static void answer(struct visit *visit)
{
    if (visit->failure)
        request_fail(visit->request, RPC_FAILED, "%s", visit->failure);
    else
        request_answer(visit->request, slice_of(NULL));
    visits--;
    free(visit->failure);
    free(visit);
}

static void depart(struct visit *visit)
{
    TAILQ_INSERT_TAIL(&departures, visit, link);
    visit->io->removed = supervisor.unsaved = true;
    app_stop(visit->io->app, NULL);
}

void end_stay(struct app_io *io)
{
    if (!io->guest)
        return;
    io->guest = false;
    EACH_SAFELY (visit, &departures) {
        if (visit->io == io) {
            TAILQ_REMOVE(&departures, visit, link);
            answer(visit);
        }
    }
}

ON_EVENT(on_outcome, context)
{
    struct visit *visit = context;
    loop_forget(&visit->timer);
    visit->io->busy--;
    mark_changed(visit->io);
    if (visit->failure && visit->io->guest)
        depart(visit);
    else
        answer(visit);
}

/* This comes from within the core, which must not be called back. */
static void on_started(void *context, const char *app, const char *failure)
{
    (void)app;
    struct visit *visit = context;
    visit->failure = copy_string(failure);
    visit->timer = loop_timer(on_outcome, visit);
    loop_set(visit->timer, 0);
}

/* Nothing is recalled: an earlier guest of this name must not be what this one falls back to. */
static void admit(struct settings *settings, struct request *request)
{
    struct app_io *io = add_app(settings);
    io->guest = supervisor.unsaved = true;
    io->busy++;
    watch_source(io, settings);
    app_boot(io->app, ticket_calling(on_started, new_visit(io, request)));
}

static struct config *read_settings(struct slice text, char **error)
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
    else if (find_app(name) || same_string(name, HOST_APP))
        set_error(error, "the name \"%s\" is taken", name);
    if (*error)
        return NULL;
    json_object_set_new(app, "name", json_string(name));
    AUTO_JSON json_t *origin = json_pack("{sOss}", "app", app, "home", home ? home : "/");
    return config_load(origin, error);
}

void method_add(struct ask *ask)
{
    AUTO_FREE char *error = NULL;
    struct config *config = read_settings(ask->params, &error);
    if (!config)
        request_fail(ask->request, RPC_BAD_CONFIG, "%s", error);
    else if (supervisor.shutting_down)
        request_fail(ask->request, RPC_FAILED, "molt is shutting down");
    else
        admit(config->apps[0], ask->request);
    config_free(config);
}

void method_remove(struct ask *ask)
{
    if (ask->io->guest)
        depart(new_visit(ask->io, ask->request));
    else
        request_fail(ask->request, RPC_FAILED, "%s is in the config: remove it there, and apply",
                     ask->io->name);
}

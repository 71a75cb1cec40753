/* Making the apps match the config. */
#include "supervisor/control/server.h"
#include "supervisor/logs/capture.h"
#include "supervisor/loop/work.h"
#include "supervisor/wiring/hosting.h"

#define LOOK_AGAIN ((millis)20)

/* One `apply`, until every app that it touched has answered. */
struct outcome {
    struct request *request;
    json_t *report;
    unsigned awaited;
};

struct change {
    TAILQ_ENTRY(change) link;
    struct app_io *io;
    struct outcome *outcome;
};

static TAILQ_HEAD(, change) backlog = TAILQ_HEAD_INITIALIZER(backlog);
static struct event *timer, *config_timer;
static struct watcher *config_watcher;
static unsigned outcomes;

bool apply_has_backlog(void)
{
    return !TAILQ_EMPTY(&backlog);
}

bool apply_in_progress(void)
{
    return outcomes > 0 || apply_has_backlog();
}

static void on_app_done(void *context, const char *app, const char *failure)
{
    struct outcome *outcome = context;
    if (failure)
        json_object_set_new(json_object_get(outcome->report, "failed"), app, json_text(failure));
    if (--outcome->awaited)
        return;
    AUTO_FREE char *report = json_line(outcome->report);
    request_answer(outcome->request, slice_of(report));
    outcomes--;
    json_decref(outcome->report);
    free(outcome);
}

static struct waiter *await(struct outcome *outcome)
{
    if (!outcome)
        return NULL;
    outcome->awaited++;
    return ticket_calling(on_app_done, outcome);
}

static void carry_out(const struct change *change)
{
    struct app_io *io = change->io;
    struct settings *settings = take_pointer(&io->next_settings);
    bool added = io->app->unbooted;
    io->app->unbooted = false;
    io->busy--;
    mark_changed(io);
    if (settings && !io->removed && !supervisor.shutting_down) {
        app_log_configure(io->log, &settings->log);
        watch_source(io, settings);
        if (!added || settings != io->app->settings)
            app_configure(io->app, settings, added ? NULL : await(change->outcome));
        if (added && !io->app->wanted)
            app_boot(io->app, await(change->outcome));
    }
    settings_drop(settings);
    if (change->outcome)
        on_app_done(change->outcome, NULL, NULL);
}

static bool removed_apps_listen(void)
{
    EACH_APP (io)
        if (io->removed && io->ports && !app_is_down(io->app))
            return true;
    return false;
}

static bool will_listen(const struct change *change)
{
    return change->io->next_settings && change->io->next_settings->listen.count;
}

/* An app may be taking its address over from a removed one, as when it is renamed. */
ON_EVENT(on_timer, unused)
{
    bool addresses_held = removed_apps_listen(), first = true;
    for (struct change *change; (change = TAILQ_FIRST(&backlog)); first = false) {
        bool waits = addresses_held && will_listen(change);
        if (waits || (loop_turn_is_spent() && !first)) {
            loop_set(timer, waits ? LOOK_AGAIN : 0);
            return;
        }
        TAILQ_REMOVE(&backlog, change, link);
        carry_out(change);
        free(change);
    }
    supervisor.unsaved = true;
    if (!supervisor.shutting_down)
        link_tell(KEEPER_NOTIFY, 0, NOTICE_READY, -1);
}

static void list_in_report(struct outcome *outcome, const char *list, const struct app_io *io)
{
    if (outcome)
        json_array_append_new(json_object_get(outcome->report, list), json_string(io->name));
}

static void plan_change(struct app_io *io, struct settings *settings, bool added,
                        struct outcome *outcome)
{
    struct change *change = NEW(struct change);
    *change = (struct change){.io = io, .outcome = outcome};
    io->app->unbooted = added;
    TAILQ_INSERT_TAIL(&backlog, change, link);
    settings_drop(io->next_settings);
    io->next_settings = settings_hold(settings);
    io->busy++;
    if (outcome)
        outcome->awaited++;
    list_in_report(outcome, added ? "added" : "changed", io);
}

/* Settings that failed are still a change, as the app has gone on with its old ones. */
static bool is_change(const struct app_io *io, const struct settings *settings)
{
    const struct app *app = io->app;
    if (!same_string(settings->text, configured_settings(io)->text))
        return true;
    bool at_rest = !io->next_settings && !app->candidate && !app->wish.made && !app->taking.made;
    return at_rest && app->live && !same_string(settings->text, app->live->release.settings->text);
}

static struct app_io *introduce(struct settings *settings)
{
    struct app_io *io = add_app(settings);
    io->app->unbooted = true;
    recall(io);
    return io;
}

/* Each configured app moves to the end of the list, which leaves the removed ones in front. */
static void plan_changes(const struct config *config, struct outcome *outcome)
{
    for (size_t i = 0; i < config->app_count; i++) {
        struct settings *settings = config->apps[i];
        struct app_io *io = find_app(settings->name);
        io = io ? io : introduce(settings);
        bool added = io->removed || io->app->unbooted;
        io->removed = false;
        end_stay(io);
        TAILQ_REMOVE(&apps, io, link);
        TAILQ_INSERT_TAIL(&apps, io, link);
        if (added || is_change(io, settings))
            plan_change(io, settings, added, outcome);
    }
    EACH_APP (io) {
        if (config->app_count && same_string(io->name, config->apps[0]->name))
            break;
        if (io->removed || io->guest)
            continue;
        io->removed = true;
        list_in_report(outcome, "removed", io);
        app_stop(io->app, await(outcome));
    }
    link_neighbours();
}

/* No error, as a client may yet add an app of that name. */
static void warn_of_unknown_callees(const struct settings *settings)
{
    EACH_STRING (name, &settings->may_call) {
        if (find_app(name) || same_string(name, HOST_APP))
            continue;
        AUTO_FREE char *why = describe_unknown_app(name);
        own_log(SEVERITY_WARNING, settings->name, "may_call: %s", why);
    }
}

static void on_config_changed(void *unused)
{
    (void)unused;
    loop_set(config_timer, 0);
}

/* Not from the watcher's own callback, as applying replaces the watcher. */
ON_EVENT(on_config_timer, unused)
{
    apply_config(NULL, "the config changed");
}

void apply_supervisor_settings(void)
{
    static struct watcher_callbacks callbacks = {.settled = on_config_changed};
    own_log_set_level(supervisor.log_level);
    AUTO_FREE char *error = NULL;
    gid_t group = NO_CONTROL_GROUP;
    if (supervisor.control_group && !group_find(supervisor.control_group, &group, &error))
        own_log(SEVERITY_WARNING, NULL, "control_group: %s", error);
    server_set_group(group);

    struct watcher *old = take_pointer(&config_watcher);
    if (!config_timer)
        config_timer = loop_timer(on_config_timer, NULL);
    if (supervisor.watch_config)
        config_watcher = watch_own_files(&supervisor.config_files, &callbacks);
    if (old)
        watcher_close(old);
    const struct app_io *first = TAILQ_FIRST(&apps);
    lend_terminal(first && !TAILQ_NEXT(first, link) && first->app->settings->dev);
}

static struct outcome *new_outcome(struct request *request)
{
    if (!request)
        return NULL;
    struct outcome *outcome = NEW(struct outcome);
    *outcome = (struct outcome){
        request, json_pack("{s[]s[]s[]s{}}", "added", "changed", "removed", "failed"), 1};
    outcomes++;
    return outcome;
}

/* Takes `config` over. */
static void apply(struct config *config, struct request *request)
{
    if (timer)
        link_tell(KEEPER_NOTIFY, 0, NOTICE_RELOADING, -1);
    else
        timer = loop_timer(on_timer, NULL);
    struct outcome *outcome = new_outcome(request);
    plan_changes(config, outcome);
    for (size_t i = 0; i < config->app_count; i++)
        warn_of_unknown_callees(config->apps[i]);

    strings_free(&supervisor.config_files);
    supervisor.config_files = config->files;
    config->files = (struct strings){0};
    supervisor.watch_config = config->watch_config;
    supervisor.shutdown_timeout = config->shutdown_timeout;
    replace_string(&supervisor.log_level, config->log_level);
    replace_string(&supervisor.control_group, config->control_group);
    supervisor.unsaved = true;
    config_free(config);
    apply_supervisor_settings();
    loop_set(timer, 0);
    if (outcome)
        on_app_done(outcome, NULL, NULL);
}

bool apply_at_start(char **error)
{
    struct config *config = config_load(supervisor.origin, error);
    if (config)
        apply(config, NULL);
    return config != NULL;
}

struct reading {
    TAILQ_ENTRY(reading) link;
    struct request *request;
    char *why;
    struct config *config;
    char *error;
    size_t introduced; /* of its apps */
};

static TAILQ_HEAD(, reading) readings = TAILQ_HEAD_INITIALIZER(readings); /* done, not applied */
static struct event *readings_timer;

bool apply_is_reading(void)
{
    return !TAILQ_EMPTY(&readings);
}

static void read_config(void *context)
{
    struct reading *reading = context;
    reading->config = config_load(supervisor.origin, &reading->error);
}

static void conclude(struct reading *reading)
{
    AUTO_FREE char *why = reading->why;
    AUTO_FREE char *error = reading->error;
    outcomes--;
    if (supervisor.shutting_down) {
        request_fail(reading->request, RPC_FAILED, "molt is shutting down");
        if (reading->config)
            config_free(reading->config);
    } else if (reading->config) {
        apply(reading->config, reading->request);
        if (why)
            own_log(SEVERITY_INFO, NULL, "%s: applying the config", why);
    } else {
        request_fail(reading->request, RPC_BAD_CONFIG, "%s", error);
        if (why)
            own_log(SEVERITY_ERROR, NULL, "%s: nothing changed: %s", why, error);
    }
}

/* Each new app has a file to be read, so thousands take many turns. False until all are in. */
static bool introduce_apps(struct reading *reading)
{
    const struct config *config = supervisor.shutting_down ? NULL : reading->config;
    for (bool first = true; config && reading->introduced < config->app_count; first = false) {
        if (loop_turn_is_spent() && !first)
            return false;
        struct settings *settings = config->apps[reading->introduced++];
        if (!find_app(settings->name))
            introduce(settings);
    }
    return true;
}

ON_EVENT(on_readings, unused)
{
    struct reading *reading = TAILQ_FIRST(&readings);
    if (introduce_apps(reading)) {
        TAILQ_REMOVE(&readings, reading, link);
        conclude(reading);
        free(reading);
    }
    loop_set(readings_timer, TAILQ_EMPTY(&readings) ? NEVER : 0);
}

static void on_config_read(void *context)
{
    struct reading *reading = context;
    TAILQ_INSERT_TAIL(&readings, reading, link);
    if (!readings_timer)
        readings_timer = loop_timer(on_readings, NULL);
    on_readings(-1, 0, NULL);
}

/* A large config takes a while to read, and its users may be in a slow directory service. */
void apply_config(struct request *request, const char *why)
{
    static struct lane lane;
    struct reading *reading = NEW(struct reading);
    *reading = (struct reading){.request = request, .why = copy_string(why)};
    outcomes++;
    work_submit(&lane, read_config, on_config_read, reading);
}

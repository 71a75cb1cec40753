/* Making the apps match the config. With thousands of apps, each of the two long parts takes many
 * turns: making the new ones, which each have a file to be read, and then changing them. */
#include "supervisor/apps/releases_file.h"
#include "supervisor/calls/calls.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/logs/capture.h"
#include "supervisor/loop/stepper.h"

#define LOOK_AGAIN ((millis)20)

/* One `apply`, until every app that it touched has answered. */
struct apply_job {
    TAILQ_ENTRY(apply_job) link;
    struct request *request; /* NULL if nobody waits */
    char *why;
    struct config *config;
    size_t introduced; /* of its apps */
    struct strings added, changed, removed;
    struct buffer failed; /* an object, still open */
    unsigned awaited;
};

/* What one job does to one app. */
struct app_change {
    struct waiter waiter;
    TAILQ_ENTRY(app_change) link;
    struct app *app;
    struct apply_job *job;
};

static TAILQ_HEAD(, apply_job) jobs = TAILQ_HEAD_INITIALIZER(jobs); /* read, and not yet planned */
static TAILQ_HEAD(, app_change) changes = TAILQ_HEAD_INITIALIZER(changes);
static unsigned unanswered;

bool apply_has_changes_left(void)
{
    return !TAILQ_EMPTY(&changes);
}

bool apply_in_progress(void)
{
    return unanswered > 0 || apply_has_changes_left();
}

static struct apply_job *new_job(struct request *request, const char *why)
{
    struct apply_job *job = NEW(struct apply_job);
    *job = (struct apply_job){.request = request, .why = copy_string(why), .awaited = 1};
    open_object(&job->failed, NULL);
    unanswered++;
    return job;
}

static void finish_part(struct apply_job *job)
{
    if (--job->awaited)
        return;
    AUTO_BUFFER struct buffer out = new_object();
    add_texts_member(&out, "added", &job->added);
    add_texts_member(&out, "changed", &job->changed);
    add_texts_member(&out, "removed", &job->removed);
    add_raw_member(&out, "failed", finish_object(&job->failed));
    answer_once_saved(job->request, finish_object(&out));
    strings_free(&job->added);
    strings_free(&job->changed);
    strings_free(&job->removed);
    buffer_free(&job->failed);
    free(job->why);
    free(job);
    unanswered--;
}

static void on_app_done(struct waiter *waiter, struct app *app, const char *failure)
{
    AUTO_FREE struct app_change *change = (struct app_change *)waiter;
    if (failure)
        add_text_member(&change->job->failed, app->settings->name, failure);
    finish_part(change->job);
}

static struct app_change *new_change(struct apply_job *job, struct app *app, struct strings *list)
{
    struct app_change *change = NEW(struct app_change);
    *change = (struct app_change){.waiter.answer = on_app_done, .app = app, .job = job};
    strings_add(list, app->settings->name);
    job->awaited++;
    return change;
}

/* Where nobody waits for the outcome, an upgrade need not wait for it either. */
static struct waiter *waiter_for(struct app_change *change)
{
    if (change->job->request)
        return &change->waiter;
    on_app_done(&change->waiter, change->app, NULL);
    return NULL;
}

static void carry_out(struct app_change *change)
{
    struct app *app = change->app;
    struct settings *settings = take_pointer(&app->world->next_settings);
    unpin_app(app);
    if (settings && !app->intent.removed && !supervisor.shutting_down) {
        app_log_configure(app->world->log, &settings->log);
        app_apply(app, settings, waiter_for(change));
    } else {
        on_app_done(&change->waiter, app, NULL);
    }
    settings_drop(settings);
}

/* An app may be taking its address over from a removed one, as when it is renamed. */
static bool must_wait(const struct app_change *change)
{
    const struct settings *settings = change->app->world->next_settings;
    if (!settings || !settings->listen.count)
        return false;
    /* Planning leaves the removed ones in front, with nothing but guests between them. */
    EACH_APP (app) {
        if (app->intent.removed && app->ports.open && !app_is_down(app))
            return true;
        if (!app->intent.removed && !app->world->guest)
            break;
    }
    return false;
}

/* Whoever waits for molt to be ready may connect to an app that starts on demand. */
static bool ports_are_opening(void)
{
    EACH_APP (app)
        if (app->ports.opening)
            return true;
    return false;
}

static bool change_next(void *unused);
static struct stepper changing = {.step = change_next};

static bool change_next(void *unused)
{
    (void)unused;
    struct app_change *change = TAILQ_FIRST(&changes);
    if (change ? must_wait(change) : ports_are_opening()) {
        stepper_schedule(&changing, LOOK_AGAIN);
        return false;
    }
    if (!change) {
        supervisor_changed = true;
        if (!supervisor.shutting_down)
            link_tell(KEEPER_NOTIFY, 0, NOTICE_READY, -1);
        return false;
    }
    TAILQ_REMOVE(&changes, change, link);
    carry_out(change);
    return true;
}

/* With `molt run --name`, another command line is another app, and nothing to go back to. */
static struct app *introduce(struct settings *settings)
{
    struct app *app = find_app(settings->name);
    if (!app) {
        app = add_app(settings);
        read_releases(app, json_object_get(supervisor.origin, "app") != NULL);
    }
    return app;
}

static void plan_change(struct apply_job *job, struct app *app, struct settings *settings)
{
    const struct settings *planned = app->world->next_settings;
    bool is_news = app_declare(app, settings);
    if (planned && !app->intent.awaits_boot)
        is_news = !same_string(settings->text, planned->text);
    if (!is_news)
        return;
    settings_drop(app->world->next_settings);
    app->world->next_settings = settings_retain(settings);
    pin_app(app);
    struct app_change *change =
        new_change(job, app, app->intent.awaits_boot ? &job->added : &job->changed);
    TAILQ_INSERT_TAIL(&changes, change, link);
}

/* Each configured app moves to the end of the list, which leaves the others in front. */
static void plan_changes(struct apply_job *job)
{
    const struct config *config = job->config;
    for (size_t i = 0; i < config->app_count; i++) {
        struct app *app = introduce(config->apps[i]);
        forget_guest(app);
        TAILQ_REMOVE(&apps, app, world->link);
        TAILQ_INSERT_TAIL(&apps, app, world->link);
        plan_change(job, app, config->apps[i]);
    }
    EACH_APP (app) {
        if (config->app_count && same_string(app->settings->name, config->apps[0]->name))
            break;
        if (!app->intent.removed && !app->world->guest)
            app_remove(app, waiter_for(new_change(job, app, &job->removed)));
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

static void apply(struct apply_job *job)
{
    plan_changes(job);
    for (size_t i = 0; i < job->config->app_count; i++)
        warn_of_unknown_callees(job->config->apps[i]);
    configure_supervisor(job->config);
    stepper_schedule(&changing, 0);
    if (job->why)
        own_log(SEVERITY_INFO, NULL, "%s: applying the config", job->why);
    finish_part(job);
}

bool apply_at_start(char **error)
{
    struct config *config = config_load(supervisor.origin, error);
    if (!config)
        return false;
    struct apply_job *job = new_job(NULL, NULL);
    job->config = config;
    apply(job);
    return true;
}

static void refuse(struct apply_job *job, int code, const char *error)
{
    request_fail(take_pointer(&job->request), code, "%s", error);
    config_free(job->config);
    finish_part(job);
}

static bool introduce_next(void *unused)
{
    (void)unused;
    struct apply_job *job = TAILQ_FIRST(&jobs);
    if (!job)
        return false;
    if (!supervisor.shutting_down && job->introduced < job->config->app_count) {
        introduce(job->config->apps[job->introduced++]);
        return true;
    }
    TAILQ_REMOVE(&jobs, job, link);
    if (supervisor.shutting_down) {
        refuse(job, RPC_FAILED, "molt is shutting down");
    } else {
        link_tell(KEEPER_NOTIFY, 0, NOTICE_RELOADING, -1);
        apply(job);
    }
    return !TAILQ_EMPTY(&jobs);
}

static void on_config_read(void *context, struct config *config, const char *error)
{
    static struct stepper introducing = {.step = introduce_next};
    struct apply_job *job = context;
    job->config = config;
    if (config) {
        TAILQ_INSERT_TAIL(&jobs, job, link);
        stepper_run(&introducing);
        return;
    }
    if (job->why)
        own_log(SEVERITY_ERROR, NULL, "%s: nothing changed: %s", job->why, error);
    refuse(job, RPC_BAD_CONFIG, error);
}

void apply_config(struct request *request, const char *why)
{
    read_config(supervisor.origin, on_config_read, new_job(request, why));
}

/* The answer to `status`, written straight to text: it is asked often, and of thousands of apps. */

#include "supervisor/api/api.h"
#include "supervisor/api/methods.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/health/checks.h"
#include "supervisor/logs/capture.h"
#include "supervisor/loop/stepper.h"
#include "supervisor/process/tree.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/source/selection.h"
#include "supervisor/state/directory.h"
#include "supervisor/watch/watcher.h"

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

static char *describe_candidate(const struct generation *candidate)
{
    static const char *const doing[STAGES] = {
        [STAGE_QUEUED] = "waits for earlier ones to stop",
        [STAGE_CHECKING] = "has its snapshot checked",
        [STAGE_PREPARING] = "runs `prepare`",
        [STAGE_LOADING] = "is loading",
        [STAGE_CLEARING] = "waits for the old one to stop",
        [STAGE_STARTING] = "is starting",
    };
    struct failure note = {0};
    failure_set(&note, 0, "generation %u (%s) %s", candidate->number, cause_names[candidate->cause],
                doing[candidate->stage]);
    EACH (domain, &candidate->domains) {
        if (domain->state == DOMAIN_STARTING) {
            checks_explain(domain, &note);
            break;
        }
    }
    return note.text;
}

static char *describe_activity(const struct app *app)
{
    const struct copy_progress *progress =
        app->world->store ? store_progress(app->world->store) : NULL;
    if (progress)
        return !progress->total_files
                   ? copy_string("scanning the source")
                   : format("taking a snapshot: %ju of %ju files", (uintmax_t)progress->files,
                            (uintmax_t)progress->total_files);
    if (app->candidate)
        return describe_candidate(app->candidate);
    if (app->intent.dormant)
        return copy_string("starts on demand");
    if (app->deploy.requested.made && app_blocker(app))
        return format("waits for %s", app_blocker(app)->settings->name);
    if (app_state(app) == APP_BACKOFF)
        return format("tries again in %s",
                      duration_label(app->backoff.retry_at - monotonic_now()).text);
    return app->intent.ending == ENDED_WELL ? copy_string("finished") : NULL;
}

static char *describe_changes(const struct change_set *changes)
{
    if (changes->written.count)
        return format("%s is still being written", changes->written.items[0]);
    if (!changes->last_path)
        return copy_string("waiting for the source to be quiet");
    return format("waiting for the source to be quiet; the last change was to %s",
                  changes->last_path);
}

static char *describe_obstacle(const struct app *app)
{
    const struct settings *settings = app->settings;
    switch (app->source.obstacle) {
    case OBSTACLE_HOLD:
        return copy_string("held by `molt hold`");
    case OBSTACLE_HOLD_FILE:
        return format("held by %s/" HOLD_FILE, settings->source);
    case OBSTACLE_FAILED_HOLD:
        return copy_string("a held command failed; waiting for the next change or `molt reload`");
    case OBSTACLE_MISSING:
        return format("%s%s%s is missing", settings->source, settings->lone ? "/" : "",
                      settings->lone ? settings->module : "");
    case OBSTACLE_SELF_TRIGGER:
        return format("slowed down, as the app seems to write %s itself",
                      app->source.self_trigger.blamed);
    default:
        return describe_changes(watcher_changes(app->world->watcher));
    }
}

static char *describe_source(const struct app *app)
{
    if (!app->intent.wanted || !(app->settings->source || app->settings->follows))
        return NULL;
    char *waiting = app->source.pending ? describe_obstacle(app) : NULL;
    if (waiting || !app->live || app->candidate)
        return waiting;
    if (app->deploy.refusal)
        return format("rejected: %.*s", (int)strcspn(app->deploy.refusal, "\n"),
                      app->deploy.refusal);
    if (!same_string(app->releases.source_snapshot, app->live->release.snapshot))
        return format("rolled back from %s, until the next deploy", app->releases.source_snapshot);
    return NULL;
}

const char *shown_state(const struct domain *domain)
{
    return domain_state_names[domain->state == DOMAIN_KILLED ? DOMAIN_STOPPING : domain->state];
}

static void add_domain(struct buffer *out, const struct domain *domain, bool usage)
{
    open_object(out, NULL);
    add_id_member(out, "id", domain->id);
    add_number_member(out, "pid", tree_pid(domain->world->tree));
    add_text_member(out, "state", shown_state(domain));
    add_number_member(out, "generation", domain->generation->number);
    add_number_member(out, "uptime_ms", monotonic_now() - domain->launched_at);
    if (usage) {
        struct tree_usage used = tree_usage(domain->world->tree);
        add_number_member(out, "memory", (int64_t)used.memory);
        add_number_member(out, "cpu_ms", (int64_t)used.cpu_ms);
    }
    close_object(out);
}

void add_app_status(struct buffer *out, struct app *app, bool usage)
{
    struct generation *live = app->live;
    AUTO_FREE char *note = describe_activity(app);
    AUTO_FREE char *ahead = describe_source(app);
    open_object(out, NULL);
    add_text_member(out, "name", app->settings->name);
    add_text_member(out, "state", app_state_names[app_state(app)]);
    add_id_member(out, "generation", live ? live->number : 0);
    add_text_member(out, "snapshot", live ? or_null(live->release.snapshot) : NULL);
    add_text_member(out, "version", live && live->world ? live->world->version : NULL);
    add_id_member(out, "uptime_ms", live ? (uint64_t)(monotonic_now() - live->live_at + 1) : 0);
    add_number_member(out, "restarts", app->backoff.restarts);
    add_text_member(out, "last_error", app->backoff.last_error);
    add_text_member(out, "last_good", or_null(app->releases.last_good.snapshot));
    add_text_member(out, "note", note);
    add_text_member(out, "source_ahead", ahead);
    add_number_member(out, "holds", app->source.holds);
    add_number_member(out, "dropped_log_lines", (int64_t)app_log_dropped(app->world->log));
    add_texts_member(out, "snapshots", &app->releases.kept);
    open_array(out, "domains");
    EACH_GENERATION (generation, app)
        EACH (domain, &generation->domains)
            add_domain(out, domain, usage);
    close_array(out);
    close_object(out);
}

/* An answer about all apps, which may take many turns. */
struct status_job {
    TAILQ_ENTRY(status_job) link;
    struct request *request;
    bool usage;
    struct strings names;
    size_t next;
    struct buffer text;
};

static TAILQ_HEAD(, status_job) jobs = TAILQ_HEAD_INITIALIZER(jobs);

static void open_status(struct buffer *out)
{
    AUTO_FREE char *directory = state_path("%s", "");
    open_object(out, NULL);
    open_object(out, "supervisor");
    add_number_member(out, "pid", getpid());
    add_number_member(out, "keeper", supervisor.keeper);
    add_text_member(out, "version", MOLT_VERSION);
    add_text_member(out, "state_dir", directory);
    close_object(out);
    open_array(out, "apps");
}

static void send_status(struct request *request, struct buffer *out)
{
    close_array(out);
    close_object(out);
    request_answer(request, (struct slice){out->bytes, out->length});
    buffer_free(out);
}

static bool add_next_app(void *unused)
{
    (void)unused;
    struct status_job *job = TAILQ_FIRST(&jobs);
    if (!job)
        return false;
    if (!job->text.length) {
        open_status(&job->text);
        EACH_APP (app)
            strings_add(&job->names, app->settings->name);
    } else {
        struct app *app = find_app(job->names.items[job->next++]);
        if (app)
            add_app_status(&job->text, app, job->usage);
    }
    if (job->next == job->names.count) {
        TAILQ_REMOVE(&jobs, job, link);
        send_status(job->request, &job->text);
        strings_free(&job->names);
        free(job);
    }
    return !TAILQ_EMPTY(&jobs);
}

void method_status(struct rpc *rpc)
{
    static struct stepper stepper = {.step = add_next_app};
    bool usage = flag_parameter(rpc, "usage", true);
    if (!rpc->request)
        return;
    if (usage)
        trees_find_orphans();
    if (rpc->app) {
        struct buffer text = {0};
        open_status(&text);
        add_app_status(&text, rpc->app, usage);
        send_status(rpc->request, &text);
        return;
    }
    request_hold_others(rpc->request, true);
    struct status_job *job = NEW(struct status_job);
    *job = (struct status_job){.request = rpc->request, .usage = usage};
    TAILQ_INSERT_TAIL(&jobs, job, link);
    stepper_run(&stepper);
}

void finish_statuses(void)
{
    while (add_next_app(NULL))
        continue;
}

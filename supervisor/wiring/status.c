/* The answer to `status`, written straight to text: it is asked often, and of thousands of apps. */
#include <string.h>
#include <unistd.h>

#include "supervisor/logs/capture.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/state/directory.h"
#include "supervisor/watch/watcher.h"
#include "supervisor/wiring/domains.h"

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
    struct buffer text = {0};
    buffer_format(&text, "generation %u (%s) %s", candidate->number, cause_names[candidate->cause],
                  doing[candidate->stage]);
    EACH (domain, &candidate->domains) {
        if (domain->state == DOMAIN_STARTING) {
            add_unmet_checks(&text, domain->world);
            break;
        }
    }
    return buffer_take(&text);
}

static char *describe_activity(const struct app_io *io)
{
    const struct app *app = io->app;
    struct store_progress progress;
    if (io->store && store_progress(io->store, &progress))
        return !progress.total_files
                   ? copy_string("scanning the source")
                   : format("taking a snapshot: %ju of %ju files", (uintmax_t)progress.files,
                            (uintmax_t)progress.total_files);
    if (app->candidate)
        return describe_candidate(app->candidate);
    if (app->dormant)
        return copy_string("starts on demand");
    if (app->wish.made && app_blocker(app))
        return format("waits for %s", app_blocker(app)->settings->name);
    if (app_state(app) == APP_BACKOFF)
        return format("tries again in %s", duration_label(app->retry_at - monotonic_now()).text);
    return app->ending == ENDED_WELL ? copy_string("finished") : NULL;
}

static char *describe_source(const struct app_io *io)
{
    const struct app *app = io->app;
    if (!app->wanted || !(app->settings->source || app->settings->follows))
        return NULL;
    char *waiting = io->watcher ? watcher_waiting_for(io->watcher) : NULL;
    if (waiting || !app->live || app->candidate)
        return waiting;
    if (app->refusal)
        return format("rejected: %.*s", (int)strcspn(app->refusal, "\n"), app->refusal);
    if (!same_string(app->source, app->live->release.snapshot))
        return format("rolled back from %s, until the next deploy", app->source);
    return NULL;
}

const char *shown_state(const struct domain *domain)
{
    return domain_state_names[domain->state == DOMAIN_KILLED ? DOMAIN_STOPPING : domain->state];
}

static void add_domain(struct buffer *out, const struct domain *domain, bool usage)
{
    const struct domain_io *io = domain->world;
    open_object(out, NULL);
    add_id_member(out, "id", domain->id);
    add_number_member(out, "pid", tree_pid(io->tree));
    add_text_member(out, "state", shown_state(domain));
    add_number_member(out, "generation", domain->generation->number);
    add_number_member(out, "uptime_ms", monotonic_now() - domain->launched_at);
    if (usage) {
        struct tree_usage used = tree_usage(io->tree);
        add_number_member(out, "memory", (int64_t)used.memory);
        add_number_member(out, "cpu_ms", (int64_t)used.cpu_ms);
    }
    close_object(out);
}

void add_app_status(struct buffer *out, struct app_io *io, bool usage)
{
    const struct app *app = io->app;
    struct generation *live = app->live;
    AUTO_FREE char *note = describe_activity(io);
    AUTO_FREE char *ahead = describe_source(io);
    open_object(out, NULL);
    add_text_member(out, "name", io->name);
    add_text_member(out, "state", app_state_names[app_state(app)]);
    add_id_member(out, "generation", live ? live->number : 0);
    add_text_member(out, "snapshot", live ? or_null(live->release.snapshot) : NULL);
    add_text_member(out, "version", live && live->world ? generation_io(live)->version : NULL);
    add_id_member(out, "uptime_ms", live ? (uint64_t)(monotonic_now() - live->live_at + 1) : 0);
    add_number_member(out, "restarts", app->restarts);
    add_text_member(out, "last_error", app->last_error);
    add_text_member(out, "last_good", or_null(app->good.snapshot));
    add_text_member(out, "note", note);
    add_text_member(out, "source_ahead", ahead);
    add_number_member(out, "holds", io->holds);
    add_number_member(out, "dropped_log_lines", (int64_t)app_log_dropped(io->log));
    add_texts_member(out, "snapshots", &app->kept);
    open_array(out, "domains");
    EACH_GENERATION (generation, app)
        EACH (domain, &generation->domains)
            add_domain(out, domain, usage);
    close_array(out);
    close_object(out);
}

/* An answer about all apps, which may take many turns. */
struct census {
    TAILQ_ENTRY(census) link;
    struct request *request;
    bool usage;
    struct strings names;
    size_t next;
    struct buffer text;
};

static TAILQ_HEAD(, census) censuses = TAILQ_HEAD_INITIALIZER(censuses);
static struct event *timer;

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

/* Takes one step, and answers if that was the last. */
static void advance_census(struct census *census)
{
    if (!census->text.length) {
        open_status(&census->text);
        EACH_APP (io)
            strings_add(&census->names, io->name);
    } else {
        struct app_io *io = find_app(census->names.items[census->next++]);
        if (io)
            add_app_status(&census->text, io, census->usage);
    }
    if (census->next < census->names.count)
        return;
    TAILQ_REMOVE(&censuses, census, link);
    send_status(census->request, &census->text);
    strings_free(&census->names);
    free(census);
}

ON_EVENT(on_turn, unused)
{
    for (bool first = true; !TAILQ_EMPTY(&censuses); first = false) {
        if (loop_turn_is_spent() && !first) {
            loop_set(timer, 0);
            return;
        }
        advance_census(TAILQ_FIRST(&censuses));
    }
}

void answer_status(struct request *request, struct app_io *only, bool usage)
{
    if (!request)
        return;
    if (usage)
        trees_find_orphans();
    if (only) {
        struct buffer text = {0};
        open_status(&text);
        add_app_status(&text, only, usage);
        send_status(request, &text);
        return;
    }
    request_hold_others(request);
    struct census *census = NEW(struct census);
    *census = (struct census){.request = request, .usage = usage};
    TAILQ_INSERT_TAIL(&censuses, census, link);
    if (!timer)
        timer = loop_timer(on_turn, NULL);
    on_turn(-1, 0, NULL);
}

void finish_statuses(void)
{
    while (!TAILQ_EMPTY(&censuses))
        advance_census(TAILQ_FIRST(&censuses));
}

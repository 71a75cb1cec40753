/* The one stream of events, and all who read it. */
#include "base/timestamp.h"
#include "supervisor/calls/clients.h"
#include "supervisor/launch/hooks.h"
#include "supervisor/logs/own_log.h"
#include "supervisor/state/history.h"
#include "supervisor/world/exports.h"

struct queued_event {
    TAILQ_ENTRY(queued_event) link;
    struct app *app;
    enum event_kind kind;
    char *words, *json;
};

static TAILQ_HEAD(, queued_event) untold = TAILQ_HEAD_INITIALIZER(untold);
static char *shutdown_reason;
static int shutdown_status;

static enum severity severity_of(enum event_kind kind)
{
    switch (kind) {
    case EVENT_TRYING:
    case EVENT_RETIRED:
    case EVENT_PROVEN:
        return SEVERITY_DEBUG;
    case EVENT_REJECTED:
    case EVENT_CRASHED:
    case EVENT_UNHEALTHY:
    case EVENT_FAILED:
        return SEVERITY_ERROR;
    case EVENT_ROLLED_BACK:
    case EVENT_BACKOFF:
    case EVENT_WARNING:
        return SEVERITY_WARNING;
    default:
        return SEVERITY_INFO;
    }
}

static char *as_json(const struct app *app, const struct app_event *event)
{
    struct buffer out = new_object();
    add_text_member(&out, "time", timestamp_now().text);
    add_text_member(&out, "app", app->settings->name);
    add_text_member(&out, "event", event_names[event->kind]);
    add_id_member(&out, "generation", event->generation);
    add_text_member(&out, "snapshot", event->snapshot);
    add_id_member(&out, "domain", event->domain);
    add_text_member(&out, "cause", event->cause);
    add_text_member(&out, "message", event->message);
    close_object(&out);
    return buffer_take(&out);
}

static char *as_words(const struct app_event *event)
{
    struct buffer out = {0};
    if (event->generation)
        buffer_format(&out, "generation %u (%s%s%s) ", event->generation, event->cause,
                      event->snapshot ? ", " : "", event->snapshot ? event->snapshot : "");
    buffer_add_string(&out,
                      event->kind == EVENT_ROLLED_BACK ? "live again" : event_names[event->kind]);
    if (event->message)
        buffer_format(&out, ": %s", event->message);
    return buffer_take(&out);
}

void world_report(struct app *app, const struct app_event *event)
{
    struct queued_event *queued = NEW(struct queued_event);
    *queued = (struct queued_event){
        .app = app, .kind = event->kind, .words = as_words(event), .json = as_json(app, event)};
    pin_app(app);
    TAILQ_INSERT_TAIL(&untold, queued, link);
}

bool tell_events(void)
{
    bool any = !TAILQ_EMPTY(&untold);
    for (struct queued_event *queued; (queued = TAILQ_FIRST(&untold));) {
        TAILQ_REMOVE(&untold, queued, link);
        struct app *app = queued->app;
        AUTO_FREE char *directory = app_directory(app);
        AUTO_FREE char *words = queued->words, *json = queued->json;
        own_log(severity_of(queued->kind), app->settings->name, "%s", words);
        history_add(directory, json);
        tell_subscribers(app->settings->name, json);
        run_hook(app, queued->kind, json);
        unpin_app(app);
        free(queued);
    }
    history_flush();
    return any;
}

void world_shut_down(int status, const char *why)
{
    if (shutdown_reason)
        return;
    shutdown_reason = copy_string(why);
    shutdown_status = status;
}

char *take_shutdown_request(int *status)
{
    *status = shutdown_status;
    return take_pointer(&shutdown_reason);
}

/* The one stream of events, and all who read it. */
#include "base/timestamp.h"
#include "supervisor/state/files.h"
#include "supervisor/wiring/clients.h"

struct news {
    TAILQ_ENTRY(news) link;
    struct app_io *io;
    struct timespec time;
    struct app_event event; /* with strings of its own */
    int exit_status;
};

static TAILQ_HEAD(, news) untold = TAILQ_HEAD_INITIALIZER(untold);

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

static char *as_json(const struct news *news)
{
    const struct app_event *event = &news->event;
    struct buffer out = {0};
    open_object(&out, NULL);
    add_text_member(&out, "time", timestamp_of(news->time).text);
    add_text_member(&out, "app", news->io->name);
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
    struct news *news = NEW(struct news);
    *news = (struct news){.io = io_of(app), .event = *event, .exit_status = app->exit_status};
    news->event.snapshot = copy_string(event->snapshot);
    news->event.message = copy_string(event->message);
    clock_gettime(CLOCK_REALTIME, &news->time);
    news->io->busy++;
    TAILQ_INSERT_TAIL(&untold, news, link);
}

void warn(struct app_io *io, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    AUTO_FREE char *message = format_list(text, arguments);
    va_end(arguments);
    world_report(io->app, &(struct app_event){.kind = EVENT_WARNING, .message = message});
}

static void tell(const struct news *news)
{
    struct app_io *io = news->io;
    AUTO_FREE char *directory = app_directory(io);
    AUTO_FREE char *words = as_words(&news->event), *json = as_json(news);
    enum event_kind kind = news->event.kind;
    own_log(severity_of(kind), io->name, "%s", words);
    history_add(directory, json);
    tell_subscribers(io->name, json);
    run_hook(io, kind, json);
    if (io->app->settings->critical && (kind == EVENT_EXITED || kind == EVENT_FAILED)) {
        AUTO_FREE char *why = format("%s is critical, and has ended", io->name);
        begin_shutdown(news->exit_status, why);
    }
}

bool tell_events(void)
{
    bool any = !TAILQ_EMPTY(&untold);
    for (struct news *news; (news = TAILQ_FIRST(&untold));) {
        TAILQ_REMOVE(&untold, news, link);
        tell(news);
        news->io->busy--;
        if (news->io->removed)
            mark_changed(news->io);
        free((char *)news->event.snapshot);
        free((char *)news->event.message);
        free(news);
    }
    history_flush();
    return any;
}

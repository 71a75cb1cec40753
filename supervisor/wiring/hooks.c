/* `on_event`: one command at a time for each app, in the order of the events. */
#include "supervisor/wiring/domains.h"

#define HOOK_TIMEOUT MINUTE

enum {
    MOST_WAITING = 256
};

struct hooks {
    struct strings events; /* as JSON; the first is being handled */
    unsigned skipped;
};

static void run_next(struct app_io *io);

/* Only molt's log hears of a failure: an event about it would run the hook again. */
static void on_done(void *context, const char *failure)
{
    struct app_io *io = context;
    if (failure)
        own_log(SEVERITY_WARNING, io->name, "on_event: %s", failure);
    strings_remove(&io->hooks->events, 0);
    run_next(io);
}

static bool start_hook(struct app_io *io, const char *event_json, char **error)
{
    const struct app *app = io->app;
    struct release release = {.settings = app->settings};
    bool copied = has_snapshots(app->settings) && *app->latest.snapshot;
    set_snapshot_name(release.snapshot, copied ? app->latest.snapshot : "");
    if (!app->settings->on_event.command.count)
        return FAIL(error, "it is no longer configured");
    AUTO_SITE struct site site;
    if (!site_open(&site, io, &release, copied ? app->place : "", error))
        return false;
    AUTO_LAUNCH struct launch launch;
    plan_launch(&site, &launch);
    plan_command(&site, &app->settings->on_event.command, &launch);
    AUTO_JSON json_t *event = json_loads(event_json, 0, NULL);
    const char *message = string_member(event, "message");
    set_variable(&launch, "MOLT_EVENT", "%s", string_member(event, "event"));
    set_variable(&launch, "MOLT_MESSAGE", "%s", message ? message : "");
    set_variable(&launch, "MOLT_GENERATION", "%lld", integer_member(event, "generation"));
    AUTO_FREE char *input = format("%s\n", event_json);
    return helper_run(&launch, input, HOOK_TIMEOUT, on_done, io, error) != NULL;
}

static void run_next(struct app_io *io)
{
    struct hooks *hooks = io->hooks;
    AUTO_FREE char *error = NULL;
    if (hooks->events.count && !shutdown_is_forced()) {
        if (!start_hook(io, hooks->events.items[0], &error))
            on_done(io, error);
        return;
    }
    if (hooks->skipped)
        own_log(SEVERITY_WARNING, io->name, "on_event fell behind, and skipped %u events",
                hooks->skipped);
    strings_free(&hooks->events);
    free(take_pointer(&io->hooks));
    io->busy--;
    mark_changed(io);
}

void run_hook(struct app_io *io, enum event_kind kind, const char *event_json)
{
    const struct settings *settings = io->app->settings;
    const struct strings *wanted = &settings->on_event.events;
    if (!settings->on_event.command.count ||
        (wanted->count && !strings_contain(wanted, event_names[kind])))
        return;
    if (!io->hooks) {
        io->hooks = NEW(struct hooks);
        io->busy++;
    }
    if (io->hooks->events.count == MOST_WAITING) {
        io->hooks->skipped++;
        return;
    }
    strings_add(&io->hooks->events, event_json);
    if (io->hooks->events.count == 1)
        run_next(io);
}

#include "supervisor/launch/hooks.h"

#include "supervisor/launch/command.h"
#include "supervisor/logs/own_log.h"

#define HOOK_TIMEOUT MINUTE

enum {
    MOST_WAITING = 256
};

struct hooks {
    struct strings events; /* as JSON; the first is being handled */
    unsigned skipped;
};

static bool stopped;

void stop_hooks(void)
{
    stopped = true;
}

static void run_next(struct app *app);

/* Only molt's log hears of a failure: an event about it would run the hook again. */
static void on_done(void *context, const struct command_result *result)
{
    struct app *app = context;
    if (result->status)
        own_log(SEVERITY_WARNING, app->settings->name, "on_event: %s", result->failure.text);
    strings_remove(&app->world->hooks->events, 0);
    run_next(app);
}

static void start_hook(struct app *app, const char *event_json)
{
    const struct app_releases *releases = &app->releases;
    bool copied = has_snapshots(app->settings) && *releases->last_live.snapshot;
    AUTO_FREE char *input = format("%s\n", event_json);
    struct command_plan plan = {.settings = app->settings,
                                .snapshot = copied ? releases->last_live.snapshot : "",
                                .run_directory = copied ? releases->run_directory : "",
                                .arguments = &app->settings->on_event.command,
                                .input = input,
                                .timeout = HOOK_TIMEOUT};
    AUTO_JSON json_t *event = json_loads(event_json, 0, NULL);
    const char *message = string_member(event, "message");
    strings_push(&plan.variables, format("MOLT_EVENT=%s", string_member(event, "event")));
    strings_push(&plan.variables, format("MOLT_MESSAGE=%s", message ? message : ""));
    strings_push(&plan.variables,
                 format("MOLT_GENERATION=%lld", integer_member(event, "generation")));
    command_run(app, plan, on_done, app);
}

static void run_next(struct app *app)
{
    struct hooks *hooks = app->world->hooks;
    if (hooks->events.count && !stopped && app->settings->on_event.command.count) {
        start_hook(app, hooks->events.items[0]);
        return;
    }
    if (hooks->skipped)
        own_log(SEVERITY_WARNING, app->settings->name,
                "on_event fell behind, and skipped %u events", hooks->skipped);
    strings_free(&hooks->events);
    free(take_pointer(&app->world->hooks));
    unpin_app(app);
}

void run_hook(struct app *app, enum event_kind kind, const char *event_json)
{
    const struct settings *settings = app->settings;
    const struct strings *wanted = &settings->on_event.events;
    if (!settings->on_event.command.count ||
        (wanted->count && !strings_contain(wanted, event_names[kind])))
        return;
    if (!app->world->hooks) {
        app->world->hooks = NEW(struct hooks);
        pin_app(app);
    }
    if (app->world->hooks->events.count == MOST_WAITING) {
        app->world->hooks->skipped++;
        return;
    }
    strings_add(&app->world->hooks->events, event_json);
    if (app->world->hooks->events.count == 1)
        run_next(app);
}

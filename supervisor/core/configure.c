/* What an app does about its settings: the first ones, and each change. */
#include "supervisor/core/rules.h"

/* Settings that failed are still news, as the app has gone on with its old ones. */
bool app_declare(struct app *app, const struct settings *settings)
{
    app->intent.awaits_boot |= app->intent.removed;
    app->intent.removed = false;
    if (app->intent.awaits_boot || !same_string(settings->text, app->settings->text))
        return true;
    bool at_rest = !app->candidate && !app->deploy.requested.made && !app->deploy.in_progress.made;
    return at_rest && app->live && !same_string(settings->text, app->live->release.settings->text);
}

void app_adopt_settings(struct app *app, struct settings *settings)
{
    struct settings *old = app->settings;
    app->settings = settings_retain(settings);
    settings_drop(old);
}

/* What is known of a source outlasts the watch on it, but says nothing about another. */
static void watch_source(struct app *app, struct settings *settings)
{
    if (!app->intent.awaits_boot)
        note_changes(app);
    if (!same_string(app->settings->source, settings->source))
        app->source.pending = app->source.whole = app->source.hold_failed = false;
    app_adopt_settings(app, settings);
    world_watch_source(app);
    app->source.look_at = 0;
}

/* An app that starts on demand has booted once it listens. */
static void boot(struct app *app, struct waiter *waiter)
{
    if (app->settings->start == START_AUTO) {
        app_start(app, waiter);
        return;
    }
    app->intent.wanted = app->intent.dormant = app->settings->start == START_ON_DEMAND;
    add_waiter(app, waiter, WAIT_PORTS);
    app_advance(app);
}

/* Whether a snapshot taken under the one would do for the other. */
static bool same_snapshots(const struct settings *a, const struct settings *b)
{
    bool same_modules = same_string(a->module, b->module) && same_string(a->manager, b->manager);
    return same_string(a->source, b->source) && same_string(a->follows, b->follows) &&
           a->lone == b->lone && (!a->lone || same_modules) && a->shadow_copy == b->shadow_copy &&
           strings_equal(&a->exclude, &b->exclude) && strings_equal(&a->persist, &b->persist) &&
           strings_equal(&a->scratch, &b->scratch);
}

static void change_settings(struct app *app, struct settings *settings, struct waiter *waiter)
{
    bool needs_snapshot = !same_snapshots(app->settings, settings);
    watch_source(app, settings);
    if (needs_snapshot)
        release_clear(&app->releases.desired);
    if (!app_is_staying(app)) {
        answer_waiter(app, waiter, NULL);
        app_advance(app);
        return;
    }
    if (app->intent.dormant) {
        if (app->ports.open && !next_generation(app, NULL))
            close_ports(app);
        app->intent.dormant = false;
        boot(app, waiter);
        return;
    }
    want_app(app);
    if (!app->releases.desired.settings || app->deploy.in_progress.made ||
        app->deploy.requested.made || app_blocker(app)) {
        await_deploy(app, (struct snapshot_request){.cause = CAUSE_SETTINGS}, waiter);
        return;
    }
    release_set(&app->releases.desired, app->releases.desired.snapshot, settings);
    replace_string(&app->deploy.refusal, NULL);
    begin_swap(app, &app->releases.desired, CAUSE_SETTINGS, NULL);
    add_waiter(app, waiter, WAIT_SWAP);
    app_advance(app);
}

void app_apply(struct app *app, struct settings *settings, struct waiter *waiter)
{
    if (!app->intent.awaits_boot) {
        change_settings(app, settings, waiter);
        return;
    }
    if (settings == app->settings)
        watch_source(app, settings);
    else
        change_settings(app, settings, NULL);
    app->intent.awaits_boot = false;
    if (app->intent.wanted)
        answer_waiter(app, waiter, NULL);
    else
        boot(app, waiter);
}

/* An app's source, as its watcher sees it. */
#include "supervisor/apps/apps.h"
#include "supervisor/watch/watcher.h"

static void on_touched(void *app)
{
    app_source_touched(app);
}

static void on_warning(void *app, const char *message)
{
    warn(app, "%s", message);
}

/* The old one closes last, so that the kernel's watches carry over. */
void world_watch_source(struct app *app)
{
    static const struct watcher_callbacks callbacks = {on_touched, on_warning};
    struct watcher *old = app->world->watcher;
    app->world->watcher =
        app->settings->source ? watcher_open(app->settings, &callbacks, app) : NULL;
    watcher_close(old);
}

/* An app can be asked to start before its settings are applied. */
static struct watcher *watcher_of(struct app *app)
{
    if (!app->world->watcher)
        world_watch_source(app);
    return app->world->watcher;
}

struct source_changes world_source_changes(struct app *app)
{
    struct change_set *set = watcher_changes(watcher_of(app));
    struct source_changes changes = {set->first_trigger, set->last_change, set->whole,
                                     set->partial};
    set->first_trigger = set->last_change = 0;
    set->whole = set->partial = false;
    return changes;
}

struct source_view world_source_view(struct app *app)
{
    const struct watcher *watcher = watcher_of(app);
    return (struct source_view){.missing = watcher_sees_nothing_there(watcher),
                                .hold_file = watcher_sees_hold_file(watcher),
                                .unsure = watcher_is_unsure(watcher)};
}

bool world_source_has_writer(struct app *app)
{
    return change_set_writer(watcher_changes(watcher_of(app))) != NULL;
}

uint64_t world_source_data_files(struct app *app, const char **file)
{
    return watcher_data_files(watcher_of(app), file);
}

void world_source_covered(struct app *app)
{
    watcher_cover(watcher_of(app));
}

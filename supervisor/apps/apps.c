#include "supervisor/apps/apps.h"

#include <search.h>

#include "base/spelling.h"
#include "supervisor/logs/capture.h"
#include "supervisor/snapshots/store.h"
#include "supervisor/state/data.h"
#include "supervisor/state/directory.h"
#include "supervisor/watch/watcher.h"

struct app_list apps = TAILQ_HEAD_INITIALIZER(apps);
bool supervisor_changed;
static struct app_list changed = TAILQ_HEAD_INITIALIZER(changed);
static void *by_name;

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct app *find_app(const char *name)
{
    struct app_world *const *node = name ? tfind(&name, &by_name, compare_names) : NULL;
    return node ? (*node)->app : NULL;
}

char *describe_unknown_app(const char *name)
{
    struct spelling spelling = {.wrong = name};
    EACH_APP (app)
        spelling_consider(&spelling, app->settings->name);
    AUTO_FREE char *hint = spelling_hint(&spelling);
    return format("there is no app \"%s\"%s", name, hint);
}

ON_EVENT(on_timer, app)
{
    app_advance(app);
}

struct app *add_app(struct settings *settings)
{
    struct app *app = app_new(settings);
    AUTO_FREE char *logs = state_path("logs/apps");
    app->world = NEW(struct app_world);
    *app->world = (struct app_world){.name = copy_string(settings->name),
                                     .app = app,
                                     .timer = loop_timer(on_timer, app),
                                     .log = app_log_open(logs, settings->name, &settings->log)};
    TAILQ_INSERT_TAIL(&apps, app, world->link);
    if (!tsearch(app->world, &by_name, compare_names))
        abort();
    return app;
}

void pin_app(struct app *app)
{
    app->world->pins++;
}

void unpin_app(struct app *app)
{
    if (!--app->world->pins && app->intent.removed)
        mark_changed(app);
}

bool app_can_be_freed(const struct app *app)
{
    return app->intent.removed && app_is_down(app) && !app->world->pins;
}

void free_app(struct app *app)
{
    struct app_world *world = app->world;
    tdelete(world, &by_name, compare_names);
    TAILQ_REMOVE(&apps, app, world->link);
    loop_forget(&world->timer);
    watcher_close(world->watcher);
    if (world->store)
        store_close(world->store);
    data_close(world->data);
    app_log_close(world->log);
    json_decref(world->owners);
    free((char *)world->name);
    free(world);
    app_free(app);
}

static void add_need(struct app *app, const char *name)
{
    struct app *other = find_app(name);
    if (other && !other->intent.removed)
        app_needs(app, other);
}

/* An app that is being removed has no neighbours, so nothing points to it when it goes. */
void link_neighbours(void)
{
    EACH_APP (app)
        app_forget_neighbours(app);
    EACH_APP (app) {
        if (app->intent.removed)
            continue;
        const struct settings *next = app->world->next_settings;
        const struct settings *settings = next ? next : app->settings;
        add_need(app, settings->follows);
        EACH_STRING (name, &settings->after)
            add_need(app, name);
    }
}

void mark_changed(struct app *app)
{
    if (!app->world->changed)
        TAILQ_INSERT_TAIL(&changed, app, world->changed_link);
    app->world->changed = true;
}

struct app *take_changed(void)
{
    struct app *app = TAILQ_FIRST(&changed);
    if (app) {
        TAILQ_REMOVE(&changed, app, world->changed_link);
        app->world->changed = false;
    }
    return app;
}

char *app_directory(const struct app *app)
{
    return state_path("apps/%s", app->settings->name);
}

struct store *store_of(struct app *app)
{
    if (!app->world->store) {
        AUTO_FREE char *directory = app_directory(app);
        app->world->store = store_open(directory);
    }
    return app->world->store;
}

struct generation_world *generation_world(struct generation *generation)
{
    if (!generation->world)
        generation->world = NEW(struct generation_world);
    return generation->world;
}

void warn(struct app *app, const char *text, ...)
{
    AUTO_FREE char *message = FORMAT_REST(text);
    world_report(app, &(struct app_event){.kind = EVENT_WARNING, .message = message});
}

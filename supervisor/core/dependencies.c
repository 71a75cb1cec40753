/* `after`: an app starts once those it needs are ready, and they outlast it at shutdown. */
#include "supervisor/core/rules.h"

static void add_neighbour(struct neighbours *list, struct app *app)
{
    list->apps = room_for_one_more(list->apps, list->count, sizeof(struct app *));
    list->apps[list->count++] = app;
}

void app_needs(struct app *app, struct app *other)
{
    add_neighbour(&app->needs, other);
    add_neighbour(&other->needed_by, app);
}

void app_forget_neighbours(struct app *app)
{
    free(app->needs.apps);
    free(app->needed_by.apps);
    app->needs = app->needed_by = (struct neighbours){0};
}

/* A command that is never restarted and has no way to show that it is ready. */
bool is_one_shot(const struct settings *settings)
{
    return settings->restart == RESTART_NEVER && !settings->module && !settings->listen.count &&
           !settings->ready_notify && !settings->health.command.count;
}

static bool is_ready(const struct app *app)
{
    return app->intent.ending == ENDED_WELL || (app->intent.dormant && !app->ports.opening) ||
           (!is_one_shot(app->settings) && app_state(app) == APP_RUNNING);
}

/* Only a start waits: an app that runs is not held up by what happens to the others. */
const struct app *app_blocker(const struct app *app)
{
    for (size_t i = 0; !app->live && i < app->needs.count; i++)
        if (!is_ready(app->needs.apps[i]))
            return app->needs.apps[i];
    return NULL;
}

static const struct app *awaited_by(const struct app *app)
{
    return app->deploy.requested.made ? app_blocker(app) : NULL;
}

/* The app itself, or one that it waits for however indirectly, if that is not about to start. */
static const struct app *find_stuck(const struct app *app)
{
    for (; app && !app->intent.awaits_boot; app = awaited_by(app))
        if (app_is_down(app) || app_state(app) == APP_BACKOFF)
            return app;
    return NULL;
}

static bool is_needed(const struct app *app)
{
    for (size_t i = 0; i < app->needed_by.count; i++)
        if (!app_is_down(app->needed_by.apps[i]))
            return true;
    return false;
}

void advance_dependencies(struct app *app)
{
    if (app->intent.leaving && app->intent.wanted && (!app->live || !is_needed(app)))
        stop_app(app, "molt is shutting down");
    const struct app *blocker = find_stuck(awaited_by(app));
    if (blocker) {
        AUTO_FREE char *why = format("it will start once %s is ready; that app's state is %s",
                                     blocker->settings->name, app_state_names[app_state(blocker)]);
        answer_waiters(app, WAIT_NEXT_SNAPSHOT, why);
    }
}

static void wake_all(const struct neighbours *list)
{
    for (size_t i = 0; i < list->count; i++)
        world_wake_at(list->apps[i], 0);
}

void tell_neighbours(struct app *app)
{
    enum app_state state = app_state(app);
    bool ready = is_ready(app), stuck = find_stuck(app) != NULL;
    if (state == app->work.told_state && ready == app->work.told_ready &&
        stuck == app->work.told_stuck)
        return;
    app->work.told_state = state;
    app->work.told_ready = ready;
    app->work.told_stuck = stuck;
    wake_all(&app->needed_by);
    if (app->intent.leaving)
        wake_all(&app->needs);
}

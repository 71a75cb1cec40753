/* `follows`: an app that has no source of its own runs its leader's live snapshot. */
#include "supervisor/core/rules.h"

struct app *app_leader(struct app *app, const struct settings *settings)
{
    return settings->follows ? world_find_app(settings->follows) : app;
}

static bool follows(const struct app *app, const struct app *leader)
{
    return same_string(app->settings->follows, leader->settings->name);
}

const char *leaders_snapshot(struct app *app, struct failure *failure)
{
    const struct app *leader = app_leader(app, app->settings);
    if (!leader)
        leader = app;
    const struct release *release =
        leader->live ? &leader->live->release : &leader->releases.last_live;
    if (*release->snapshot)
        return release->snapshot;
    failure_set(failure, 0, "%s, which it follows, has not run yet", app->settings->follows);
    return NULL;
}

void tell_followers(const struct app *leader)
{
    for (size_t i = 0; i < leader->needed_by.count; i++) {
        struct app *app = leader->needed_by.apps[i];
        if (follows(app, leader) && app->intent.wanted && !app->intent.dormant &&
            !app->deploy.requested.made) {
            request_snapshot(app, (struct snapshot_request){.cause = CAUSE_DEPLOY});
            world_wake_at(app, 0);
        }
    }
}

/* A follower runs where its leader does, which has answered for what is left behind. */
struct check_request plan_check(const struct generation *generation)
{
    struct app *app = generation->app;
    struct settings *settings = generation->release.settings;
    struct check_request request = {app, settings, app->releases.run_directory, generation->number,
                                    generation->force || settings->follows};
    struct app *leader = app_leader(app, settings);
    if (!leader || leader == app)
        return request;
    const struct generation *live = leader->live;
    if (live && same_string(live->release.snapshot, generation->release.snapshot))
        return (struct check_request){leader, live->release.settings, live->run_directory,
                                      live->number, true};
    request.owner = leader;
    request.settings = leader->settings;
    return request;
}

/* A snapshot being taken may turn out to be one that is stored already, so pruning waits for it. */
void advance_pruning(struct app *app)
{
    if (!app->releases.needs_prune || app->deploy.in_progress.made)
        return;
    app->releases.needs_prune = false;
    struct app *leader = app_leader(app, app->settings);
    if (!leader || leader->deploy.in_progress.made || app->intent.leaving)
        return;
    AUTO_STRINGS struct strings needed = {0};
    list_needed(leader, &needed);
    for (size_t i = 0; i < leader->needed_by.count; i++)
        if (follows(leader->needed_by.apps[i], leader))
            list_needed(leader->needed_by.apps[i], &needed);
    world_prune(leader, &needed);
}

/* Finding an app's user before it is needed, so that the loop never waits for that. */
#include "supervisor/launch/site.h"
#include "supervisor/world/internal.h"

/* It is used at once or not at all, so it is never out of date. */
static void on_app_found(void *context)
{
    struct app *app = context;
    app_advance(app);
    if (app->world->lookup->done)
        lookup_end(&app->world->lookup);
}

const struct lookup *app_lookup(struct app *app, const char *snapshot)
{
    struct lookup **lookup = &app->world->lookup;
    if (*lookup &&
        ((*lookup)->settings != app->settings || !same_string((*lookup)->snapshot, snapshot)))
        lookup_end(lookup);
    if (!*lookup)
        *lookup = lookup_begin(app, app->settings, snapshot, on_app_found, app);
    return (*lookup)->done ? *lookup : NULL;
}

bool world_knows_app_user(struct app *app)
{
    return app_lookup(app, "") != NULL;
}

static void hand_data_directory_back(struct generation *live)
{
    const struct lookup *lookup = live->world->lookup;
    AUTO_FAILURE struct failure failure = {0};
    live->world->owed_data_directory = false;
    if (live == live->app->live && !live->app->candidate &&
        !(lookup_has_user(lookup, &failure) &&
          give_data_directory(live->app, &lookup->user, &failure)))
        warn(live->app, "%s", failure.text);
}

/* Without a snapshot, what is launched is whatever the source holds by then, and that may have
 * changed hands. So its owner too is used at once or not at all. */
static void on_generation_found(void *context)
{
    struct generation *generation = context;
    struct app *app = generation->app;
    if (generation->world->owed_data_directory)
        hand_data_directory_back(generation);
    app_advance(app);
    EACH_GENERATION (other, app)
        if (!*other->release.snapshot && runs_as_owner(other->release.settings))
            forget_user(other);
}

bool world_knows_user(struct generation *generation)
{
    struct generation_world *world = generation_world(generation);
    const struct release *release = &generation->release;
    if (!world->lookup)
        world->lookup = lookup_begin(generation->app, release->settings, release->snapshot,
                                     on_generation_found, generation);
    return world->lookup->done;
}

void forget_user(struct generation *generation)
{
    struct lookup **lookup = &generation_world(generation)->lookup;
    if (*lookup && (*lookup)->done)
        lookup_end(lookup);
}

void return_data_directory(struct generation *live)
{
    generation_world(live)->owed_data_directory = true;
    if (world_knows_user(live))
        hand_data_directory_back(live);
}

#include "supervisor/launch/lookup.h"

#include <sys/stat.h>

#include "supervisor/source/owner.h"

bool runs_as_owner(const struct settings *settings)
{
    return geteuid() == 0 && !settings->user && (settings->source || settings->follows);
}

bool lookup_takes_time(const struct settings *settings)
{
    return settings->user || settings->group || settings->socket_group || settings->source ||
           settings->follows;
}

static bool is_public(const char *resolved)
{
    AUTO_FREE char *path = copy_string(resolved);
    struct stat status;
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        if (*path && (stat(path, &status) < 0 || !(status.st_mode & S_IXOTH)))
            return false;
    }
    return true;
}

static void look_up(void *context)
{
    struct lookup *lookup = context;
    const struct settings *settings = lookup->settings;
    const char *source = lookup->source_settings->source;
    if (lookup->owner_known ||
        source_owner(lookup->source_settings, &lookup->owner, &lookup->no_user))
        identity_find(&lookup->user, settings->user, lookup->owner, settings->group,
                      &lookup->no_user.text);
    if (settings->socket_group && listens_on_a_path(settings))
        group_find(settings->socket_group, &lookup->socket_group, &lookup->group_error);
    lookup->resolved_source = source ? realpath(source, NULL) : NULL;
    lookup->source_is_public = lookup->resolved_source && is_public(lookup->resolved_source);
}

static void finish(void *context)
{
    struct lookup *lookup = context;
    lookup->done = true;
    unpin_app(lookup->app);
    if (lookup->found)
        lookup->found(lookup->context);
    else
        lookup_end(&lookup);
}

/* One at a time for each app, so that one whose lookups hang takes only one thread. */
static void submit(struct lookup *lookup)
{
    struct lane *lane = &lookup->app->world->lookup_lane;
    lane->kind = LANE_MAY_HANG;
    pin_app(lookup->app);
    work_submit(lane, look_up, finish, lookup);
}

/* A snapshot has its own owner, as the source may have changed hands, or be gone, since. */
struct lookup *lookup_begin(struct app *app, struct settings *settings, const char *snapshot,
                            void (*found)(void *context), void *context)
{
    const struct app *leader = app_leader(app, settings);
    bool by_owner = leader && runs_as_owner(settings);
    const json_t *owner = by_owner ? json_object_get(leader->world->owners, snapshot) : NULL;
    struct lookup *lookup = NEW(struct lookup);
    *lookup = (struct lookup){
        .socket_group = (gid_t)-1,
        .settings = settings_retain(settings),
        .source_settings = settings_retain(leader && leader != app ? leader->settings : settings),
        .snapshot = copy_string(snapshot),
        .owner_known = !by_owner || owner,
        .owner = owner ? (uid_t)json_integer_value(owner) : geteuid(),
        .app = app,
        .found = found,
        .context = context};
    lookup->done = !lookup_takes_time(settings);
    if (lookup->done)
        look_up(lookup);
    else
        submit(lookup);
    return lookup;
}

void lookup_end(struct lookup **pointer)
{
    struct lookup *lookup = take_pointer(pointer);
    if (!lookup)
        return;
    lookup->found = NULL;
    if (!lookup->done)
        return;
    identity_free(&lookup->user);
    free(lookup->snapshot);
    failure_free(&lookup->no_user);
    free(lookup->group_error);
    free(lookup->resolved_source);
    settings_drop(lookup->settings);
    settings_drop(lookup->source_settings);
    free(lookup);
}

bool lookup_has_user(const struct lookup *lookup, struct failure *failure)
{
    return !lookup->no_user.text ||
           FAIL_BECAUSE(failure, lookup->no_user.cause, "%s", lookup->no_user.text);
}

/* `after` and `follows`: the apps that they name exist, and nothing waits for itself. */
#include "base/buffer.h"
#include "base/spelling.h"
#include "supervisor/config/keys.h"
#include "supervisor/config/roster.h"
#include "supervisor/config/stored.h"

enum {
    NAMES_SHOWN = 12
};

/* The app's `index`th dependency, or NULL past the last. */
static const char *dependency(const struct settings *app, size_t index)
{
    if (index < app->after.count)
        return app->after.items[index];
    return index == app->after.count ? app->follows : NULL;
}

static size_t index_of(const struct roster *roster, const char *name)
{
    return (size_t)integer_member(roster->names, name);
}

static bool blame(const struct roster *roster, size_t index, const struct fault *fault,
                  char **error)
{
    AUTO_LAYER struct layer app = {
        .values = json_pack("{ss}", "name", roster->config->apps[index]->name),
        .file = roster->places[index].file,
        .line = roster->places[index].line,
    };
    return layer_blame(&app, fault, error);
}

static bool check_known(const struct roster *roster, const char *key, const char *name,
                        struct fault *fault)
{
    if (json_object_get(roster->names, name))
        return true;
    struct spelling spelling = {.wrong = name};
    for (size_t i = 0; i < roster->config->app_count; i++)
        spelling_consider(&spelling, roster->config->apps[i]->name);
    AUTO_FREE char *hint = spelling_hint(&spelling);
    return REFUSE(fault, key, "%s: there is no app \"%s\"%s", key, name, hint);
}

static bool check_names(const struct roster *roster, const struct settings *app,
                        struct fault *fault)
{
    EACH_STRING (name, &app->after)
        if (!check_known(roster, "after", name, fault))
            return false;
    if (!app->follows)
        return true;
    if (!check_known(roster, "follows", app->follows, fault))
        return false;
    const struct settings *leader = roster->config->apps[index_of(roster, app->follows)];
    if (leader->follows)
        return REFUSE(fault, "follows", "follows: \"%s\" itself follows \"%s\"", leader->name,
                      leader->follows);
    if (!leader->source || (!leader->shadow_copy && !roster->dev))
        return REFUSE(fault, "follows", "follows: \"%s\" has no snapshots: it %s", leader->name,
                      leader->source ? "sets shadow_copy = false" : "has no source");
    return true;
}

/* A search in depth, with a stack of its own: a chain can be as long as the config. */
struct visit {
    enum {
        UNSEEN,
        ON_PATH,
        CLEAR,
    } state;
    size_t next;   /* the dependency to look at next */
    size_t parent; /* who led here */
};

static bool refuse_cycle(const struct roster *roster, const struct visit *visits, size_t first,
                         char **error)
{
    struct settings *const *apps = roster->config->apps;
    AUTO_BUFFER struct buffer chain = {0};
    size_t at = first, shown = 0;
    do {
        buffer_format(&chain, "%s -> ", apps[at]->name);
        at = index_of(roster, dependency(apps[at], visits[at].next - 1));
    } while (at != first && ++shown < NAMES_SHOWN);
    AUTO_FAULT struct fault fault = {
        .message = format("after and follows form a cycle: %s%s%s", chain.bytes,
                          at == first ? "" : "... -> ", apps[first]->name),
    };
    return blame(roster, first, &fault, error);
}

static bool search_from(const struct roster *roster, struct visit *visits, size_t root,
                        char **error)
{
    for (size_t at = root; visits[root].state != CLEAR;) {
        visits[at].state = ON_PATH;
        const char *name = dependency(roster->config->apps[at], visits[at].next++);
        if (!name) {
            visits[at].state = CLEAR;
            at = visits[at].parent;
            continue;
        }
        size_t other = index_of(roster, name);
        if (visits[other].state == ON_PATH)
            return refuse_cycle(roster, visits, other, error);
        if (visits[other].state == UNSEEN) {
            visits[other].parent = at;
            at = other;
        }
    }
    return true;
}

/* Under --dev there are no snapshots to follow, so a follower runs in its leader's source. */
static bool share_source(struct roster *roster, size_t index, struct fault *fault)
{
    struct settings **app = &roster->config->apps[index];
    const struct settings *leader = roster->config->apps[index_of(roster, (*app)->follows)];
    AUTO_JSON json_t *values = settings_values(*app);
    AUTO_JSON json_t *leading = settings_values(leader);
    EACH_KEY (key, app_keys)
        if (key->need == NEEDS_SOURCE && json_object_get(leading, key->name))
            json_object_set(values, key->name, json_object_get(leading, key->name));
    json_object_set_new(values, "source", json_bytes(leader->source));
    json_object_del(values, "follows");
    struct settings *shared = settings_from_values(values, fault);
    if (!shared)
        return false;
    settings_drop(*app);
    *app = shared;
    return true;
}

bool roster_relate(struct roster *roster, char **error)
{
    const struct config *config = roster->config;
    AUTO_FAULT struct fault fault = {0};
    for (size_t i = 0; i < config->app_count; i++)
        if (!check_names(roster, config->apps[i], &fault))
            return blame(roster, i, &fault, error);
    AUTO_FREE struct visit *visits = allocate(config->app_count, sizeof(*visits));
    for (size_t i = 0; i < config->app_count; i++)
        if (!search_from(roster, visits, i, error))
            return false;
    for (size_t i = 0; roster->dev && i < config->app_count; i++)
        if (config->apps[i]->follows && !share_source(roster, i, &fault))
            return blame(roster, i, &fault, error);
    return true;
}

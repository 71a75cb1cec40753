/* `after` and `follows`: the apps that they name exist, and nothing waits for itself. */
#include "base/spelling.h"
#include "supervisor/config/internal.h"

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

static size_t index_of(const struct config_loader *loader, const char *name)
{
    return (size_t)integer_member(loader->names, name);
}

/* Puts the app before the error. Returns false. */
static bool blame(const struct config_loader *loader, size_t index, char **error)
{
    const char *position = loader->positions.items[index];
    return *position &&
           FAIL(error, "%s: app \"%s\": %s", position, loader->config->apps[index]->name, *error);
}

static bool check_known(const struct config_loader *loader, const char *key, const char *name,
                        char **error)
{
    if (json_object_get(loader->names, name))
        return true;
    struct spelling spelling = {.wrong = name};
    for (size_t i = 0; i < loader->config->app_count; i++)
        spelling_consider(&spelling, loader->config->apps[i]->name);
    AUTO_FREE char *hint = spelling_hint(&spelling);
    return FAIL(error, "%s: there is no app \"%s\"%s", key, name, hint);
}

static bool check_names(const struct config_loader *loader, const struct settings *app,
                        char **error)
{
    EACH_STRING (name, &app->after)
        if (!check_known(loader, "after", name, error))
            return false;
    if (!app->follows)
        return true;
    if (!check_known(loader, "follows", app->follows, error))
        return false;
    const struct settings *leader = loader->config->apps[index_of(loader, app->follows)];
    if (leader->follows)
        return FAIL(error, "follows: \"%s\" itself follows \"%s\"", leader->name, leader->follows);
    if (!leader->source || (!leader->shadow_copy && !loader->dev))
        return FAIL(error, "follows: \"%s\" has no snapshots: it %s", leader->name,
                    leader->source ? "sets shadow_copy = false" : "has no source");
    return true;
}

/* A search in depth, with a stack of its own: a chain can be as long as the config. */
struct search_node {
    enum {
        UNSEEN,
        ON_PATH,
        CLEAR,
    } state;
    size_t next;   /* the dependency to look at next */
    size_t parent; /* who led here */
};

static bool refuse_cycle(const struct config_loader *loader, const struct search_node *nodes,
                         size_t first, char **error)
{
    struct settings *const *apps = loader->config->apps;
    AUTO_BUFFER struct buffer chain = {0};
    size_t at = first, shown = 0;
    do {
        buffer_format(&chain, "%s -> ", apps[at]->name);
        at = index_of(loader, dependency(apps[at], nodes[at].next - 1));
    } while (at != first && ++shown < NAMES_SHOWN);
    set_error(error, "after and follows form a cycle: %s%s%s", chain.bytes,
              at == first ? "" : "... -> ", apps[first]->name);
    return blame(loader, first, error);
}

static bool search_from(const struct config_loader *loader, struct search_node *nodes, size_t root,
                        char **error)
{
    for (size_t at = root; nodes[root].state != CLEAR;) {
        nodes[at].state = ON_PATH;
        const char *name = dependency(loader->config->apps[at], nodes[at].next++);
        if (!name) {
            nodes[at].state = CLEAR;
            at = nodes[at].parent;
            continue;
        }
        size_t other = index_of(loader, name);
        if (nodes[other].state == ON_PATH)
            return refuse_cycle(loader, nodes, other, error);
        if (nodes[other].state == UNSEEN) {
            nodes[other].parent = at;
            at = other;
        }
    }
    return true;
}

/* Under --dev there are no snapshots to follow, so a follower runs in its leader's source. */
static bool share_source(struct config_loader *loader, size_t index, char **error)
{
    struct settings **app = &loader->config->apps[index];
    const struct settings *leader = loader->config->apps[index_of(loader, (*app)->follows)];
    AUTO_JSON json_t *values = settings_values(*app);
    AUTO_JSON json_t *leading = settings_values(leader);
    EACH_KEY (key, app_keys)
        if (key->need == NEEDS_SOURCE && json_object_get(leading, key->name))
            json_object_set(values, key->name, json_object_get(leading, key->name));
    json_object_set_new(values, "source", json_bytes(leader->source));
    json_object_del(values, "follows");
    AUTO_MISTAKE struct config_mistake mistake = {0};
    struct settings *shared = settings_from_values(values, &mistake);
    if (!shared)
        return FAIL(error, "%s", mistake.message);
    settings_drop(*app);
    *app = shared;
    return true;
}

bool check_relations(struct config_loader *loader, char **error)
{
    const struct config *config = loader->config;
    for (size_t i = 0; i < config->app_count; i++)
        if (!check_names(loader, config->apps[i], error))
            return blame(loader, i, error);
    AUTO_FREE struct search_node *nodes = allocate(config->app_count, sizeof(*nodes));
    for (size_t i = 0; i < config->app_count; i++)
        if (!search_from(loader, nodes, i, error))
            return false;
    for (size_t i = 0; loader->dev && i < config->app_count; i++)
        if (config->apps[i]->follows && !share_source(loader, i, error))
            return blame(loader, i, error);
    return true;
}

/* The releases that an app has run, and may go back to. */
#include "supervisor/core/rules.h"

/* Far more than can be waiting to be tried again. */
enum {
    MOST_PREPARED = 64
};

void set_snapshot_name(char name[static SNAPSHOT_NAME_SIZE], const char *text)
{
    if (name != text)
        snprintf(name, SNAPSHOT_NAME_SIZE, "%s", text);
}

void release_set(struct release *release, const char *snapshot, struct settings *settings)
{
    struct settings *old = release->settings;
    set_snapshot_name(release->snapshot, snapshot);
    release->settings = settings ? settings_retain(settings) : NULL;
    settings_drop(old);
}

void release_copy(struct release *release, const struct release *from)
{
    release_set(release, from->snapshot, from->settings);
}

void release_clear(struct release *release)
{
    release_set(release, "", NULL);
}

bool release_equal(const struct release *a, const struct release *b)
{
    return a->settings && b->settings && same_string(a->snapshot, b->snapshot) &&
           (a->settings == b->settings || same_string(a->settings->text, b->settings->text));
}

const struct release *fallback_from(const struct app *app, const struct release *failed)
{
    if (app->settings->dev)
        return NULL;
    const struct release *fallback = &app->releases.last_good;
    if (!fallback->settings)
        fallback = app->releases.last_live.settings &&
                           !(failed && release_equal(&app->releases.last_live, failed))
                       ? &app->releases.last_live
                       : &app->releases.before_last_live;
    return fallback->settings && !(failed && release_equal(fallback, failed)) ? fallback : NULL;
}

static void forget(struct strings *list, const char *snapshot)
{
    size_t index = strings_find(list, snapshot);
    if (index < list->count)
        strings_remove(list, index);
}

static void put_first(struct strings *list, const char *snapshot)
{
    forget(list, snapshot);
    strings_add(list, snapshot);
    char *added = list->items[list->count - 1];
    memmove(list->items + 1, list->items, (list->count - 1) * sizeof(char *));
    list->items[0] = added;
}

/* Going back leaves the order alone, so that one rollback after another goes further back. */
static void keep(struct app *app, const struct generation *live)
{
    const char *snapshot = live->release.snapshot;
    if (!*snapshot)
        return;
    if (!strings_contain(&app->releases.kept, snapshot) ||
        (same_string(snapshot, app->releases.source_snapshot) && live->cause == CAUSE_DEPLOY))
        put_first(&app->releases.kept, snapshot);
    unsigned spare = 0;
    for (size_t i = 0; i < app->releases.kept.count;) {
        const char *kept = app->releases.kept.items[i];
        if (same_string(kept, snapshot) || same_string(kept, app->releases.last_good.snapshot) ||
            spare++ < app->settings->keep)
            i++;
        else
            strings_remove(&app->releases.kept, i);
    }
    app->releases.needs_prune = true;
}

void note_live(struct generation *generation)
{
    struct app *app = generation->app;
    if (app->releases.last_live.settings &&
        !release_equal(&app->releases.last_live, &generation->release))
        release_copy(&app->releases.before_last_live, &app->releases.last_live);
    if (app->releases.last_good.settings)
        release_clear(&app->releases.before_last_live);
    release_copy(&app->releases.last_live, &generation->release);
    set_snapshot_name(app->releases.run_directory, generation->run_directory);
    if (generation->cause == CAUSE_ROLLBACK)
        release_copy(&app->releases.desired, &generation->release);
    if (release_equal(&app->releases.desired, &generation->release) &&
        same_string(app->releases.source_snapshot, app->releases.desired.snapshot) &&
        generation->cause == CAUSE_RETRY)
        replace_string(&app->deploy.refusal, NULL);
    keep(app, generation);
}

bool needs_preparing(const struct generation *generation)
{
    const struct release *release = &generation->release;
    if (!release->settings->prepare.count || generation->cause == CAUSE_RECYCLE ||
        generation->cause == CAUSE_ROLLBACK || generation->cause == CAUSE_FALLBACK)
        return false;
    return !strings_contain(&generation->app->releases.prepared, release->snapshot);
}

void note_prepared(struct generation *generation)
{
    struct strings *prepared = &generation->app->releases.prepared;
    generation->prepared = true;
    if (*generation->release.snapshot)
        put_first(prepared, generation->release.snapshot);
    if (prepared->count > MOST_PREPARED)
        strings_remove(prepared, MOST_PREPARED);
}

void forget_kept(struct app *app, const char *snapshot)
{
    if (!same_string(snapshot, app->releases.last_good.snapshot))
        forget(&app->releases.kept, snapshot);
}

void forget_damaged(struct app *app, const char *snapshot)
{
    struct release *const releases[] = {&app->releases.desired, &app->releases.last_live,
                                        &app->releases.before_last_live, &app->releases.last_good};
    for (size_t i = 0; i < COUNT(releases); i++)
        if (same_string(releases[i]->snapshot, snapshot))
            release_clear(releases[i]);
    forget(&app->releases.kept, snapshot);
}

const char *find_kept(const struct app *app, const char *prefix, char **error)
{
    const struct strings *kept = &app->releases.kept;
    if (!prefix) {
        size_t live = strings_find(kept, app->releases.last_live.snapshot);
        size_t earlier = live < kept->count ? live + 1 : 0;
        if (earlier < kept->count)
            return kept->items[earlier];
        set_error(error, "there is no earlier snapshot to roll back to");
        return NULL;
    }
    const char *found = NULL;
    unsigned matches = 0;
    EACH_STRING (snapshot, kept)
        if (after_prefix(snapshot, prefix) && matches++ == 0)
            found = snapshot;
    if (matches == 1)
        return found;
    AUTO_FREE char *choices = strings_join(kept, ", ");
    set_error(error, "%s snapshot starts with \"%s\"; kept: %s", matches ? "more than one" : "no",
              prefix, kept->count ? choices : "none");
    return NULL;
}

static void need(struct strings *needed, const char *name)
{
    if (*name && !strings_contain(needed, name))
        strings_add(needed, name);
}

void list_needed(const struct app *app, struct strings *needed)
{
    need(needed, app->releases.source_snapshot);
    need(needed, app->releases.run_directory);
    need(needed, app->releases.desired.snapshot);
    need(needed, app->releases.last_live.snapshot);
    need(needed, app->releases.before_last_live.snapshot);
    need(needed, app->releases.last_good.snapshot);
    EACH_STRING (snapshot, &app->releases.kept)
        need(needed, snapshot);
    EACH_GENERATION (generation, app) {
        need(needed, generation->release.snapshot);
        need(needed, generation->run_directory);
    }
}

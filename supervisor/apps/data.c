#include "supervisor/apps/data.h"

#include "fs/file.h"
#include "supervisor/state/data.h"
#include "supervisor/state/draft.h"

static struct data *data_of(struct app *app, char **error)
{
    if (!app->world->data) {
        AUTO_FREE char *directory = app_directory(app);
        AUTO_FREE char *path = path_from(directory, "data.jsonl");
        make_directories(directory, 0700);
        app->world->data = data_open(path, error);
    }
    return app->world->data;
}

static json_t *unpublished(const struct generation *generation)
{
    const struct generation_world *world = generation ? generation->world : NULL;
    return world && world->draft ? draft_changes(world->draft) : NULL;
}

static const char *shipped_values(const struct app *app, const struct generation *generation)
{
    const struct generation *meant = generation ? generation : app->live;
    const struct generation_world *its = meant ? meant->world : NULL;
    return its && its->shipped_data ? its->shipped_data : "{}";
}

static struct slice look_up(const struct app *app, const struct generation *generation,
                            const char *first_values, const char *key)
{
    const json_t *value = json_object_get(unpublished(generation), key);
    if (!value)
        value = json_object_get(data_values(app->world->data), key);
    if (json_is_string(value))
        return slice_of(json_string_value(value));
    struct slice first = value_member(slice_of(first_values), key);
    return first.bytes ? first : value_member(slice_of(shipped_values(app, generation)), key);
}

bool data_get(struct app *app, struct generation *generation, const char *key, struct buffer *value,
              char **error)
{
    if (!data_of(app, error))
        return false;
    const char *first_values = (generation ? generation->release.settings : app->settings)->data;
    if (key) {
        struct slice found = look_up(app, generation, first_values, key);
        buffer_add(value, found.bytes, found.length);
        return true;
    }
    AUTO_JSON json_t *keys = json_loads(first_values ? first_values : "{}", 0, NULL);
    json_object_update_new(keys, json_loads(shipped_values(app, generation), 0, NULL));
    json_object_update(keys, (json_t *)data_values(app->world->data));
    json_object_update(keys, unpublished(generation));
    const json_t *unused;
    open_object(value, NULL);
    json_object_foreach (keys, key, unused)
        add_value_member(value, key, look_up(app, generation, first_values, key));
    close_object(value);
    return true;
}

static bool write_draft(struct generation *candidate, json_t *changes, char **error)
{
    struct app *app = candidate->app;
    struct generation_world *world = generation_world(candidate);
    int64_t step = data_growth(app->world->data, unpublished(candidate), changes);
    /* The live generation may have written the same keys since, so a refusal counts afresh. */
    AUTO_FREE char *doubt = NULL;
    if (!data_has_room(app->world->data, world->draft_growth + step, &doubt))
        world->draft_growth = data_growth(app->world->data, NULL, unpublished(candidate));
    if (!data_has_room(app->world->data, world->draft_growth + step, error))
        return false;
    if (!world->draft) {
        world->draft = draft_open(-1);
        mark_changed(app);
    }
    if (!world->draft || !draft_write(world->draft, changes))
        return FAIL(error, "cannot keep a candidate's write: %s", strerror(errno));
    world->draft_growth += step;
    return true;
}

bool data_set(struct app *app, struct generation *generation, const char *key, struct slice value,
              char **error)
{
    if (strlen(key) > DATA_KEY_LIMIT)
        return FAIL(error, "the key is too long: the limit is %d bytes", DATA_KEY_LIMIT);
    if (!data_of(app, error))
        return false;
    AUTO_JSON json_t *changes = json_object();
    json_object_set_new(changes, key,
                        value.bytes ? json_stringn(value.bytes, value.length) : json_null());
    if (generation && !generation->served)
        return write_draft(generation, changes, error);
    return data_has_room(app->world->data, data_growth(app->world->data, NULL, changes), error) &&
           data_write(app->world->data, changes, false, error);
}

void publish_data(struct generation *live)
{
    if (!unpublished(live))
        return;
    struct app *app = live->app;
    AUTO_FREE char *error = NULL;
    if (!data_of(app, &error) || !data_write(app->world->data, unpublished(live), true, &error))
        warn(app, "domain data: %s", error);
    draft_close(take_pointer(&generation_world(live)->draft));
}

void resume_draft(struct generation *generation, int fd)
{
    struct generation_world *world = generation_world(generation);
    AUTO_FREE char *error = NULL;
    const struct data *data = data_of(generation->app, &error);
    if ((world->draft = draft_open(fd)) && data)
        world->draft_growth = data_growth(data, NULL, draft_changes(world->draft));
}

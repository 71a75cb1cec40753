/* Domain data as a generation sees it: its own unpublished writes, then what is stored, then the
 * first values from the settings, then those that ship with the source. */
#include "supervisor/state/data.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "fs/file.h"
#include "supervisor/state/draft.h"
#include "supervisor/wiring/apps.h"

static struct data *data_of(struct app_io *io, char **error)
{
    if (!io->data) {
        AUTO_FREE char *directory = app_directory(io);
        AUTO_FREE char *path = path_from(directory, "data.jsonl");
        make_directories(directory, 0700);
        io->data = data_open(path, error);
    }
    return io->data;
}

static json_t *unpublished(const struct generation *generation)
{
    const struct generation_io *io = generation ? generation->world : NULL;
    return io && io->draft ? draft_changes(io->draft) : NULL;
}

static const char *shipped_values(const struct app_io *io, const struct generation *generation)
{
    const struct generation *meant = generation ? generation : io->app->live;
    const struct generation_io *its = meant ? meant->world : NULL;
    return its && its->shipped_data ? its->shipped_data : "{}";
}

static struct slice look_up(const struct app_io *io, const struct generation *generation,
                            const char *first_values, const char *key)
{
    const json_t *value = json_object_get(unpublished(generation), key);
    if (!value)
        value = json_object_get(data_values(io->data), key);
    if (json_is_string(value))
        return slice_of(json_string_value(value));
    struct slice first = value_member(slice_of(first_values), key);
    return first.bytes ? first : value_member(slice_of(shipped_values(io, generation)), key);
}

bool data_get(struct app_io *io, struct generation *generation, const char *key,
              struct buffer *value, char **error)
{
    if (!data_of(io, error))
        return false;
    const char *first_values =
        (generation ? generation->release.settings : io->app->settings)->data;
    if (key) {
        struct slice found = look_up(io, generation, first_values, key);
        buffer_add(value, found.bytes, found.length);
        return true;
    }
    AUTO_JSON json_t *keys = json_loads(first_values ? first_values : "{}", 0, NULL);
    json_object_update_new(keys, json_loads(shipped_values(io, generation), 0, NULL));
    json_object_update(keys, (json_t *)data_values(io->data));
    json_object_update(keys, unpublished(generation));
    const json_t *unused;
    buffer_add_string(value, "{");
    json_object_foreach (keys, key, unused) {
        struct slice found = look_up(io, generation, first_values, key);
        if (!found.bytes)
            continue;
        buffer_add_string(value, value->length > 1 ? "," : "");
        add_json_string(value, key, strlen(key));
        buffer_add_string(value, ":");
        add_value(value, found);
    }
    buffer_add_string(value, "}");
    return true;
}

static bool write_draft(struct generation *candidate, json_t *changes, char **error)
{
    struct app_io *app = io_of(candidate->app);
    struct generation_io *io = generation_io(candidate);
    int64_t step = data_growth(app->data, unpublished(candidate), changes);
    /* The live generation may have written the same keys since, so a refusal counts afresh. */
    AUTO_FREE char *doubt = NULL;
    if (!data_has_room(app->data, io->draft_growth + step, &doubt))
        io->draft_growth = data_growth(app->data, NULL, unpublished(candidate));
    if (!data_has_room(app->data, io->draft_growth + step, error))
        return false;
    if (!io->draft) {
        io->draft = draft_open(-1);
        mark_changed(app);
    }
    if (!io->draft || !draft_write(io->draft, changes))
        return FAIL(error, "cannot keep a candidate's write: %s", strerror(errno));
    io->draft_growth += step;
    return true;
}

bool data_set(struct app_io *io, struct generation *generation, const char *key, struct slice value,
              char **error)
{
    if (strlen(key) > DATA_KEY_LIMIT)
        return FAIL(error, "the key is too long: the limit is %d bytes", DATA_KEY_LIMIT);
    if (!data_of(io, error))
        return false;
    AUTO_JSON json_t *changes = json_object();
    json_object_set_new(changes, key,
                        value.bytes ? json_stringn(value.bytes, value.length) : json_null());
    if (generation && !generation->served)
        return write_draft(generation, changes, error);
    return data_has_room(io->data, data_growth(io->data, NULL, changes), error) &&
           data_write(io->data, changes, false, error);
}

void publish_data(struct generation *live)
{
    if (!unpublished(live))
        return;
    struct app_io *io = io_of(live->app);
    AUTO_FREE char *error = NULL;
    if (!data_of(io, &error) || !data_write(io->data, unpublished(live), true, &error))
        warn(io, "domain data: %s", error);
    draft_close(take_pointer(&generation_io(live)->draft));
}

void resume_draft(struct generation *generation, int fd)
{
    struct generation_io *io = generation_io(generation);
    AUTO_FREE char *error = NULL;
    const struct data *data = data_of(io_of(generation->app), &error);
    if ((io->draft = draft_open(fd)) && data)
        io->draft_growth = data_growth(data, NULL, draft_changes(io->draft));
}

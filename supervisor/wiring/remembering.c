/* What an app carries from one run of molt to the next, in its state.json. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "fs/file.h"
#include "supervisor/state/state_file.h"
#include "supervisor/wiring/apps.h"

#define REWRITE_DELAY (2 * SECOND)

enum {
    FILE_LIMIT = 64 << 20
};

static void table_add(struct settings_table *table, struct settings *settings)
{
    table->items = reallocate(table->items, table->count + 1, sizeof(struct settings *));
    table->items[table->count++] = settings;
}

size_t table_index(struct settings_table *table, struct settings *settings)
{
    size_t index = 0;
    while (index < table->count && table->items[index] != settings &&
           !same_string(table->items[index]->text, settings->text))
        index++;
    if (index == table->count)
        table_add(table, settings_hold(settings));
    return index;
}

void table_save(struct buffer *out, const struct settings_table *table)
{
    open_array(out, "settings");
    for (size_t i = 0; i < table->count; i++)
        add_text_member(out, NULL, table->items[i]->text);
    close_array(out);
}

struct settings_table table_load(const json_t *saved, struct settings *known)
{
    struct settings_table table = {0};
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const char *text = json_string_value(json_array_get(saved, i));
        AUTO_FREE char *error = NULL;
        if (known && same_string(text, known->text))
            table_add(&table, settings_hold(known));
        else
            table_add(&table, text ? settings_parse(text, &error) : NULL);
    }
    return table;
}

void table_free(struct settings_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        settings_drop(table->items[i]);
    free(table->items);
}

void release_save(struct buffer *out, const char *name, const struct release *release,
                  struct settings_table *table)
{
    if (!release->settings)
        return;
    open_array(out, name);
    add_text_member(out, NULL, release->snapshot);
    add_number_member(out, NULL, (int64_t)table_index(table, release->settings));
    close_array(out);
}

void release_load(struct release *release, const json_t *saved, const struct settings_table *table)
{
    const char *snapshot = json_string_value(json_array_get(saved, 0));
    size_t index = (size_t)json_integer_value(json_array_get(saved, 1));
    if (snapshot && index < table->count && table->items[index])
        release_set(release, snapshot, table->items[index]);
}

void memory_save(struct buffer *out, const struct app_io *io, struct settings_table *table)
{
    const struct app *app = io->app;
    add_number_member(out, "generations", app->generations);
    if (*app->source)
        add_text_member(out, "source", app->source);
    if (*app->place)
        add_text_member(out, "place", app->place);
    if (app->kept.count)
        add_texts_member(out, "kept", &app->kept);
    if (app->prepared.count)
        add_texts_member(out, "prepared", &app->prepared);
    add_json_member(out, "owners", io->owners);
    release_save(out, "newest", &app->newest, table);
    release_save(out, "latest", &app->latest, table);
    release_save(out, "previous", &app->previous, table);
    release_save(out, "good", &app->good, table);
}

void load_snapshot_name(char name[static SNAPSHOT_NAME_SIZE], const json_t *saved,
                        const char *member)
{
    const char *text = string_member(saved, member);
    set_snapshot_name(name, text ? text : "");
}

void memory_load(struct app_io *io, const json_t *saved, const struct settings_table *table)
{
    struct app *app = io->app;
    app->generations = (unsigned)integer_member(saved, "generations");
    load_snapshot_name(app->source, saved, "source");
    load_snapshot_name(app->place, saved, "place");
    app->kept = json_to_strings(json_object_get(saved, "kept"));
    app->prepared = json_to_strings(json_object_get(saved, "prepared"));
    io->owners = json_incref(json_object_get(saved, "owners"));
    release_load(&app->newest, json_object_get(saved, "newest"), table);
    release_load(&app->latest, json_object_get(saved, "latest"), table);
    release_load(&app->previous, json_object_get(saved, "previous"), table);
    release_load(&app->good, json_object_get(saved, "good"), table);
}

ON_EVENT(on_rewrite_due, unused)
{
    EACH_APP (io)
        if (!io->remembered)
            remember(io);
}

static void on_write_failed(const char *directory, int cause)
{
    static struct event *rewrite;
    struct app_io *io = find_app(path_name(directory));
    if (!io)
        return;
    if (!io->failed_to_remember)
        own_log(SEVERITY_ERROR, io->name, "cannot write %s/state.json, and will try again: %s",
                directory, strerror(cause));
    io->failed_to_remember = true;
    io->remembered = 0;
    if (!rewrite)
        rewrite = loop_timer(on_rewrite_due, NULL);
    if (!evtimer_pending(rewrite, NULL))
        loop_set(rewrite, REWRITE_DELAY);
}

/* An app with no snapshots has nothing worth a file until its settings are the last good ones, and
 * nothing worth waiting for the disk. A candidate is not worth one either. */
void remember(struct app_io *io)
{
    const struct app *app = io->app;
    bool has_snapshot = *app->source != '\0';
    if ((!has_snapshot && !app->good.settings) || (app->candidate && !app->prepared.count))
        return;
    AUTO_TABLE struct settings_table table = {0};
    AUTO_BUFFER struct buffer text = {0};
    open_object(&text, NULL);
    memory_save(&text, io, &table);
    table_save(&text, &table);
    close_object(&text);
    uint64_t hash = XXH3_64bits(text.bytes, text.length);
    if (hash == io->remembered)
        return;
    io->remembered = hash;
    AUTO_FREE char *directory = app_directory(io);
    state_file_write(directory, text.bytes, has_snapshot, on_write_failed);
}

/* Another command line is another app, though it gets the same name, and nothing to go back to. */
static void forget_other_settings(struct settings_table *table, const struct settings *own)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i] != own)
            settings_drop(take_pointer(&table->items[i]));
}

void recall(struct app_io *io)
{
    AUTO_FREE char *directory = app_directory(io);
    AUTO_FREE char *path = format("%s/state.json", directory);
    AUTO_BUFFER struct buffer text = {0};
    if (!read_file(AT_FDCWD, path, FILE_LIMIT, &text) && errno == ENOENT)
        return;
    AUTO_JSON json_t *saved = text.length ? json_loadb(text.bytes, text.length, 0, NULL) : NULL;
    if (!json_is_object(saved)) {
        AUTO_FREE char *aside = format("%s.damaged", path);
        rename(path, aside);
        warn(io, "%s cannot be read, so the last good release is unknown; it is kept as %s", path,
             path_name(aside));
        return;
    }
    AUTO_TABLE struct settings_table table =
        table_load(json_object_get(saved, "settings"), io->app->settings);
    if (json_object_get(supervisor.origin, "app"))
        forget_other_settings(&table, io->app->settings);
    memory_load(io, saved, &table);
    io->remembered = XXH3_64bits(text.bytes, text.length);
}

#include "supervisor/apps/releases_file.h"

#include <xxhash.h>

#include "fs/file.h"
#include "supervisor/config/config.h"
#include "supervisor/logs/own_log.h"

#define REWRITE_DELAY (2 * SECOND)

enum {
    FILE_LIMIT = 64 << 20
};

struct releases_writing {
    char *directory;
    struct buffer text;
    bool durable;
    int error;
};

void save_owners_and_settings(struct buffer *out, const struct app *app,
                              const struct settings_table *table)
{
    add_json_member(out, "owners", app->world->owners);
    open_array(out, "settings");
    for (size_t i = 0; i < table->count; i++)
        add_text_member(out, NULL, table->items[i]->text);
    close_array(out);
}

void load_owners(struct app *app, const json_t *saved)
{
    app->world->owners = json_incref(json_object_get(saved, "owners"));
}

struct settings_table load_settings(const json_t *saved, struct settings *known)
{
    const json_t *texts = json_object_get(saved, "settings");
    struct settings_table table = {0};
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        AUTO_FREE char *error = NULL;
        if (known && same_string(text, known->text))
            table_add(&table, settings_retain(known));
        else
            table_add(&table, text ? settings_parse(text, &error) : NULL);
    }
    return table;
}

ON_EVENT(on_rewrite_due, unused)
{
    EACH_APP (app)
        if (app->world->file_failed && !app->world->file_hash)
            write_releases(app);
}

static void write_file(void *context)
{
    struct releases_writing *writing = context;
    AUTO_FREE char *path = path_from(writing->directory, "state.json");
    if (!make_directories(writing->directory, 0700) ||
        !replace_file(path, writing->text.bytes, writing->text.length, writing->durable))
        writing->error = errno;
}

static void on_written(void *context)
{
    static struct event *rewrite;
    AUTO_FREE struct releases_writing *writing = context;
    AUTO_FREE char *directory = writing->directory;
    struct app *app = find_app(path_name(directory));
    buffer_free(&writing->text);
    if (!app || !writing->error)
        return;
    if (!app->world->file_failed)
        own_log(SEVERITY_ERROR, app->settings->name,
                "cannot write %s/state.json, and will try again: %s", directory,
                strerror(writing->error));
    app->world->file_failed = true;
    app->world->file_hash = 0;
    if (!rewrite)
        rewrite = loop_timer(on_rewrite_due, NULL);
    if (!evtimer_pending(rewrite, NULL))
        loop_set(rewrite, REWRITE_DELAY);
}

/* An app with no snapshots has nothing worth a file until its settings are the last good ones, and
 * nothing worth waiting for the disk. A candidate is not worth one either. */
void write_releases(struct app *app)
{
    static struct lane lane;
    bool has_snapshot = *app->releases.source_snapshot != '\0';
    if ((!has_snapshot && !app->releases.last_good.settings) ||
        (app->candidate && !app->releases.prepared.count))
        return;
    AUTO_TABLE struct settings_table table = {0};
    AUTO_BUFFER struct buffer text = new_object();
    app_save_releases(&text, app, &table);
    save_owners_and_settings(&text, app, &table);
    close_object(&text);
    uint64_t hash = XXH3_64bits(text.bytes, text.length);
    if (hash == app->world->file_hash)
        return;
    app->world->file_hash = hash;
    struct releases_writing *writing = NEW(struct releases_writing);
    *writing = (struct releases_writing){app_directory(app), text, has_snapshot, 0};
    text = (struct buffer){0};
    work_submit(&lane, write_file, on_written, writing);
}

static void forget_other_settings(struct settings_table *table, const struct settings *own)
{
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i] != own)
            settings_drop(take_pointer(&table->items[i]));
}

void read_releases(struct app *app, bool only_own)
{
    AUTO_FREE char *directory = app_directory(app);
    AUTO_FREE char *path = format("%s/state.json", directory);
    AUTO_BUFFER struct buffer text = {0};
    if (!read_file(AT_FDCWD, path, FILE_LIMIT, &text) && errno == ENOENT)
        return;
    AUTO_JSON json_t *saved = text.length ? json_loadb(text.bytes, text.length, 0, NULL) : NULL;
    if (!json_is_object(saved)) {
        AUTO_FREE char *aside = format("%s.damaged", path);
        rename(path, aside);
        warn(app, "%s cannot be read, so the last good release is unknown; it is kept as %s", path,
             path_name(aside));
        return;
    }
    AUTO_TABLE struct settings_table table = load_settings(saved, app->settings);
    if (only_own)
        forget_other_settings(&table, app->settings);
    app_load_releases(app, saved, &table);
    load_owners(app, saved);
    app->world->file_hash = XXH3_64bits(text.bytes, text.length);
}

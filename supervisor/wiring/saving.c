/* Writing down, after each turn, all that a successor needs: a record for each app, and one for
 * the supervisor. resuming.c reads them. */
#include "supervisor/control/server.h"
#include "supervisor/traffic/ports.h"
#include "supervisor/wiring/fields.h"
#include "supervisor/wiring/hosting.h"

static struct record own_record;

static json_t *generation_save(const struct generation *generation, struct settings_table *table,
                               bool leaving)
{
    json_t *domains = json_array();
    EACH (domain, &generation->domains) {
        /* Its template ends with this supervisor, so the next one launches another in its place. */
        if (tree_is_expected(((struct domain_io *)domain->world)->tree))
            continue;
        json_t *saved = domain_io_save(domain->world, leaving);
        fields_save(saved, domain_fields, domain);
        json_array_append_new(domains, saved);
    }
    const struct generation_io *io = generation->world;
    json_t *saved =
        json_pack("{sosssoss*sO*}", "release", release_save(&generation->release, table), "place",
                  generation->place, "domains", domains, "version", io ? io->version : NULL,
                  "unpublished", io ? io->unpublished : NULL);
    if (io && (io->loaded || io->shipped_data))
        json_object_update_new(
            saved, json_pack("{sO*ss*}", "loaded", io->loaded, "shipped_data", io->shipped_data));
    fields_save(saved, generation_fields, generation);
    return saved;
}

static void save_app(struct app_io *io, bool leaving)
{
    const struct app *app = io->app;
    AUTO_TABLE struct settings_table table = {0};
    table_index(&table, app->settings);
    AUTO_JSON json_t *saved = memory_save(io, &table);
    fields_save(saved, app_fields, app);
    fields_save(saved, app_io_fields, io);
    json_t *generations = json_array();
    EACH_GENERATION (generation, app)
        json_array_append_new(generations, generation_save(generation, &table, leaving));
    json_object_set_new(saved, "running", generations);
    json_object_set_new(saved, "settings", table_save(&table));
    if (io->held)
        json_object_set_new(saved, "held", held_save(io->held));
    if (io->ports)
        json_object_set_new(saved, "ports", ports_save(io->ports));
    if (leaving)
        json_object_set_new(saved, "tickets", tickets_save(app));
    journal_put(&io->record, io->name, saved);
}

static void save_supervisor(bool leaving)
{
    json_t *order = json_array();
    EACH_APP (io)
        json_array_append_new(order, json_string_nocheck(io->name));
    AUTO_JSON json_t *saved =
        json_pack("{sisisososbsb}", "format", RECORD_FORMAT, "control", server_fd(), "apps", order,
                  "config_files", json_from_strings(&supervisor.config_files), "backlog",
                  apply_has_backlog(), "shutting_down", supervisor.shutting_down);
    fields_save(saved, supervisor_fields, &supervisor);
    json_object_set_new(saved, "clients", control_clients_save(leaving));
    if (leaving)
        json_object_update_new(
            saved, json_pack("{soso}", "calls", calls_save(), "upgrade", upgrade_save()));
    journal_put(&own_record, OWN_RECORD, saved);
    supervisor.unsaved = false;
}

void save_changes(bool leaving)
{
    if (leaving)
        EACH_APP (io)
            mark_changed(io);
    for (struct app_io *io; (io = take_changed());) {
        remember(io);
        if (io->removed && app_is_down(io->app) && !io->busy) {
            journal_put(&io->record, io->name, NULL);
            end_stay(io);
            free_app(io);
        } else {
            save_app(io, leaving);
        }
    }
    if (supervisor.unsaved || leaving)
        save_supervisor(leaving);
    link_flush();
    journal_commit();
}

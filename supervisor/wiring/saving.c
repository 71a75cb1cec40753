/* Writing down, after each turn, all that a successor needs: a record for each app, and one for
 * the supervisor. resuming.c reads them. */
#include "supervisor/control/server.h"
#include "supervisor/state/draft.h"
#include "supervisor/traffic/ports.h"
#include "supervisor/wiring/fields.h"
#include "supervisor/wiring/hosting.h"

static struct journal_record own_record;

static void save_domains(struct buffer *out, const struct generation *generation, bool leaving)
{
    open_array(out, "domains");
    EACH (domain, &generation->domains) {
        /* Its template ends with this supervisor, so the next one launches another in its place. */
        if (tree_is_expected(((struct domain_io *)domain->world)->tree))
            continue;
        open_object(out, NULL);
        fields_save(out, domain_fields, domain);
        domain_io_save(out, domain->world, leaving);
        close_object(out);
    }
    close_array(out);
}

static void save_generation(struct buffer *out, struct generation *generation,
                            struct settings_table *table, bool leaving)
{
    const struct generation_io *io = generation_io(generation);
    open_object(out, NULL);
    fields_save(out, generation_fields, generation);
    fields_save(out, generation_io_fields, io);
    release_save(out, "release", &generation->release, table);
    add_text_member(out, "place", generation->place);
    if (io->draft)
        add_number_member(out, "draft", draft_fd(io->draft));
    save_domains(out, generation, leaving);
    close_object(out);
}

static void save_app(struct app_io *io, bool leaving)
{
    const struct app *app = io->app;
    AUTO_TABLE struct settings_table table = {0};
    table_index(&table, app->settings);
    AUTO_BUFFER struct buffer out = {0};
    open_object(&out, NULL);
    memory_save(&out, io, &table);
    fields_save(&out, app_fields, app);
    fields_save(&out, app_io_fields, io);
    open_array(&out, "running");
    EACH_GENERATION (generation, app)
        save_generation(&out, generation, &table, leaving);
    close_array(&out);
    table_save(&out, &table);
    if (io->held)
        held_save(&out, io->held);
    if (io->ports)
        ports_save(&out, "ports", io->ports);
    if (leaving) {
        add_new_json_member(&out, "tickets", tickets_save(app));
        /* Only now is it sure that state.json has been written. */
        add_number_member(&out, "remembered", (int64_t)io->remembered);
    }
    close_object(&out);
    journal_put(&io->record, io->name, out.bytes);
}

static void save_supervisor(bool leaving)
{
    AUTO_BUFFER struct buffer out = {0};
    open_object(&out, NULL);
    add_number_member(&out, "format", RECORD_FORMAT);
    add_number_member(&out, "control", server_fd());
    open_array(&out, "apps");
    EACH_APP (io)
        add_text_member(&out, NULL, io->name);
    close_array(&out);
    add_new_json_member(&out, "config_files", json_from_strings(&supervisor.config_files));
    add_flag_member(&out, "backlog", apply_has_backlog());
    add_flag_member(&out, "shutting_down", supervisor.shutting_down);
    fields_save(&out, supervisor_fields, &supervisor);
    control_clients_save(&out, leaving);
    if (leaving) {
        add_new_json_member(&out, "calls", calls_save());
        add_new_json_member(&out, "upgrade", upgrade_save());
    }
    close_object(&out);
    journal_put(&own_record, OWN_RECORD, out.bytes);
    supervisor.unsaved = false;
}

void save_changes(bool leaving)
{
    if (leaving)
        EACH_APP (io)
            mark_changed(io);
    for (struct app_io *io; (io = take_changed());) {
        /* A write that began now might never happen. */
        if (!leaving)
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

/* Taking over from the last supervisor's records, whether it was upgraded or killed.
 *
 * A killed one may have acted after it last saved. A process that it launched then belongs to no
 * record and is killed as a stray; anything else that it did is harmless to do again. */
#include "supervisor/state/directory.h"
#include "supervisor/wiring/clients.h"
#include "supervisor/wiring/fields.h"

static bool resume_generation(struct app *app, const json_t *saved,
                              const struct settings_table *table)
{
    struct release release = {0};
    release_load(&release, json_object_get(saved, "release"), table);
    if (!release.settings)
        return false;
    struct generation *generation = generation_new(app, &release, CAUSE_START);
    settings_drop(release.settings);
    fields_load(saved, generation_fields, generation);
    load_snapshot_name(generation->place, saved, "place");
    fields_load(saved, generation_io_fields, generation_io(generation));
    if (json_object_get(saved, "draft"))
        resume_draft(generation, (int)integer_member(saved, "draft"));
    if (generation->stage == STAGE_RETIRED)
        TAILQ_INSERT_TAIL(&app->retired, generation, link);
    else if (generation->stage == STAGE_LIVE)
        app->live = generation;
    else if (generation->cause == CAUSE_RELIEF)
        app->relief = generation;
    else
        app->candidate = generation;

    const json_t *domains = json_object_get(saved, "domains");
    for (size_t i = 0; i < json_array_size(domains); i++) {
        struct domain *domain = domain_new(generation, DOMAIN_LOADING);
        fields_load(json_array_get(domains, i), domain_fields, domain);
        state_skip_id(domain->id);
        domain_io_resume(domain, json_array_get(domains, i));
    }
    return true;
}

/* The source was not watched for a moment, and a snapshot in progress was lost. */
static void look_again(struct app_io *io)
{
    struct app *app = io->app;
    struct wish lost = app->taking;
    app->taking = (struct wish){0};
    if (lost.made && app->wanted)
        wish_for(app, lost);
    watch_source(io, app->settings);
    if (io->watcher && app->settings->watching && app->settings->shadow_copy && !io->half_deployed)
        watcher_retry(io->watcher, NULL);
}

static bool resume_app(const json_t *saved, const char *name, char **error)
{
    AUTO_TABLE struct settings_table table = table_load(json_object_get(saved, "settings"), NULL);
    if (!table.count || !table.items[0])
        return FAIL(error, "cannot read the settings of %s", name);
    struct app_io *io = add_app(table.items[0]);
    memory_load(io, saved, &table);
    fields_load(saved, app_fields, io->app);
    fields_load(saved, app_io_fields, io);
    io->remembered = (uint64_t)integer_member(saved, "remembered");
    resume_ports(io, json_object_get(saved, "ports"));
    const json_t *generations = json_object_get(saved, "running");
    for (size_t i = 0; i < json_array_size(generations); i++)
        if (!resume_generation(io->app, json_array_get(generations, i), &table))
            return FAIL(error, "cannot read the settings of a generation of %s", name);
    held_resume(io, json_object_get(saved, "held"));
    tickets_resume(io->app, json_object_get(saved, "tickets"));
    look_again(io);
    world_wake_at(io->app, 0);
    return true;
}

static json_t *parse_record(const json_t *records, const char *name)
{
    const char *text = string_member(records, name);
    return text ? json_loads(text, 0, NULL) : NULL;
}

/* An app that was still in the backlog may have no record yet; applying the config again brings it.
 */
static bool resume_apps(const json_t *records, const json_t *order, char **error)
{
    for (size_t i = 0; i < json_array_size(order); i++) {
        const char *name = json_string_value(json_array_get(order, i));
        AUTO_JSON json_t *saved = parse_record(records, name);
        if (saved && !resume_app(saved, name, error))
            return false;
    }
    link_neighbours();
    return true;
}

bool resume(const json_t *records, bool upgraded, char **error)
{
    AUTO_JSON json_t *own = parse_record(records, OWN_RECORD);
    if (!own || integer_member(own, "format") > RECORD_FORMAT)
        return FAIL(error, "cannot read the records of the last supervisor");
    fields_load(own, supervisor_fields, &supervisor);
    supervisor.config_files = json_to_strings(json_object_get(own, "config_files"));
    const json_t *clients = json_object_get(own, "clients");
    for (size_t i = 0; i < json_array_size(clients); i++)
        client_resume(json_array_get(clients, i), NULL);
    if (!open_control_socket((int)integer_member(own, "control"), error) ||
        !resume_apps(records, json_object_get(own, "apps"), error))
        return false;
    renew_holds();
    handles_recount();
    calls_resume(json_object_get(own, "calls"));
    apply_supervisor_settings();
    review_recycling();
    trees_kill_strays(false);

    if (json_object_get(own, "upgrade"))
        upgrade_resume(json_object_get(own, "upgrade"), upgraded);
    else
        own_log(SEVERITY_ERROR, NULL, "the supervisor ended unexpectedly; another has taken over");
    if (flag_member(own, "shutting_down"))
        begin_shutdown(supervisor.exit_status, "as the last supervisor had begun to");
    else if (flag_member(own, "backlog"))
        apply_config(NULL, "resuming");
    return true;
}

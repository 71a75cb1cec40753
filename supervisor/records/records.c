#include "supervisor/records/records.h"

#include "base/fields.h"
#include "supervisor/api/api.h"
#include "supervisor/apps/releases_file.h"
#include "supervisor/calls/calls.h"
#include "supervisor/calls/handles.h"
#include "supervisor/control/server.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/process/tree.h"
#include "supervisor/traffic/ports.h"
#include "supervisor/world/exports.h"

/* No app can have this name. */
#define OWN_RECORD "(supervisor)"
#define RETRY_DELAY SECOND

static const struct saved_field config_fields[] = {
    FIELD("watch_config", config, watch_config),         FIELD("log_level", config, log_level),
    FIELD("control_group", config, control_group),       FIELD("control_gid", config, control_gid),
    FIELD("shutdown_timeout", config, shutdown_timeout), {0},
};

static void save_app(struct app *app, bool leaving)
{
    struct app_world *world = app->world;
    AUTO_TABLE struct settings_table table = {0};
    AUTO_BUFFER struct buffer out = new_object();
    app_save(&out, app, &table);
    save_owners_and_settings(&out, app, &table);
    add_flag_member(&out, "guest", world->guest);
    add_number_member(&out, "front", world->ports ? ports_front(world->ports) : NO_SLOT);
    if (world->held)
        held_save(&out, world->held);
    if (world->ports)
        ports_save(&out, "ports", world->ports);
    if (leaving) {
        replies_save(&out, app);
        /* Only now is it sure that state.json has been written. */
        add_number_member(&out, "remembered", (int64_t)world->file_hash);
    }
    journal_put(&world->record, app->settings->name, finish_object(&out));
}

static bool resume_app(const json_t *saved, const char *name, char **error)
{
    AUTO_TABLE struct settings_table table = load_settings(saved, NULL);
    if (!table.count || !table.items[0])
        return FAIL(error, "cannot read the settings of %s", name);
    struct app *app = add_app(table.items[0]);
    load_owners(app, saved);
    app->world->guest = flag_member(saved, "guest");
    app->world->file_hash = (uint64_t)integer_member(saved, "remembered");
    resume_ports(app, json_object_get(saved, "ports"));
    if (!app_resume(app, saved, &table))
        return FAIL(error, "cannot read the settings of a generation of %s", name);
    held_resume(app, json_object_get(saved, "held"));
    replies_resume(app, json_object_get(saved, "tickets"));
    return true;
}

static void save_supervisor(bool leaving)
{
    static struct journal_record record;
    AUTO_BUFFER struct buffer out = new_object();
    add_number_member(&out, "format", RECORD_FORMAT);
    add_number_member(&out, "control", server_fd());
    open_array(&out, "apps");
    EACH_APP (app)
        add_text_member(&out, NULL, app->settings->name);
    close_array(&out);
    add_byte_strings_member(&out, "config_files", &supervisor.config->files);
    add_flag_member(&out, "backlog", apply_has_changes_left());
    add_flag_member(&out, "shutting_down", supervisor.shutting_down);
    add_number_member(&out, "exit_status", supervisor.exit_status);
    fields_save(&out, config_fields, supervisor.config);
    control_clients_save(&out, leaving);
    if (leaving) {
        calls_save(&out);
        upgrade_save(&out);
    }
    journal_put(&record, OWN_RECORD, finish_object(&out));
    supervisor_changed = false;
}

/* The turn that it causes ends with another try. */
ON_EVENT(on_retry, unused)
{
    supervisor_changed = true;
}

static void commit(void)
{
    static struct event *retry;
    int cause = journal_commit() ? 0 : errno;
    if (cause && !supervisor.unsaved)
        own_log(SEVERITY_ERROR, NULL,
                "cannot write the records: %s; until that works, a crash of the supervisor would "
                "undo what happens from now on",
                strerror(cause));
    else if (!cause && supervisor.unsaved)
        own_log(SEVERITY_INFO, NULL, "the records are written again");
    supervisor.unsaved = cause;
    loop_forget(&retry);
    if (cause)
        loop_set(retry = loop_timer(on_retry, NULL), RETRY_DELAY);
}

void save_records(bool leaving)
{
    if (leaving != saving_transit) {
        supervisor_changed = true;
        EACH_APP (app)
            mark_changed(app);
    }
    saving_transit = leaving;
    for (struct app *app; (app = take_changed());) {
        /* A write that began now might never happen. */
        if (!leaving)
            write_releases(app);
        if (app_can_be_freed(app)) {
            journal_put(&app->world->record, app->settings->name, NULL);
            forget_guest(app);
            free_app(app);
        } else {
            save_app(app, leaving);
        }
    }
    if (supervisor_changed)
        save_supervisor(leaving);
    /* The keeper needs the descriptors that the records name, and then any new memory of theirs. */
    link_flush();
    commit();
    link_flush();
}

static json_t *parse_record(const json_t *records, const char *name)
{
    const char *text = string_member(records, name);
    return text ? json_loads(text, 0, NULL) : NULL;
}

/* An app that was still to be applied may have no record; applying the config again brings it. */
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

/* A record may have only the group's name. */
static struct config *load_config(const json_t *own)
{
    struct config *config = NEW(struct config);
    fields_load(own, config_fields, config);
    config->files = json_to_strings(json_object_get(own, "config_files"));
    if (json_object_get(own, "control_gid"))
        return config;
    AUTO_FREE char *error = NULL;
    config->control_gid = NO_CONTROL_GROUP;
    if (config->control_group && !group_find(config->control_group, &config->control_gid, &error))
        own_log(SEVERITY_WARNING, NULL, "control_group: %s", error);
    return config;
}

bool resume_records(const json_t *records, bool upgraded, char **error)
{
    AUTO_JSON json_t *own = parse_record(records, OWN_RECORD);
    if (!own || integer_member(own, "format") > RECORD_FORMAT)
        return FAIL(error, "cannot read the records of the last supervisor");
    const json_t *saved_clients = json_object_get(own, "clients");
    for (size_t i = 0; i < json_array_size(saved_clients); i++)
        client_resume(json_array_get(saved_clients, i), NULL);
    if (!open_control_socket((int)integer_member(own, "control"), error) ||
        !resume_apps(records, json_object_get(own, "apps"), error))
        return false;
    renew_holds();
    handles_recount();
    calls_resume(json_object_get(own, "calls"));
    configure_supervisor(load_config(own));
    begin_measuring_memory();
    trees_kill_strays(false);
    if (json_object_get(own, "upgrade"))
        upgrade_resume(json_object_get(own, "upgrade"), upgraded);
    else
        own_log(SEVERITY_ERROR, NULL, "the supervisor ended unexpectedly; another has taken over");
    supervisor.exit_status = (int)integer_member(own, "exit_status");
    if (flag_member(own, "shutting_down"))
        begin_shutdown(supervisor.exit_status, "as the last supervisor had begun to");
    else if (flag_member(own, "backlog"))
        apply_config(NULL, "resuming");
    return true;
}

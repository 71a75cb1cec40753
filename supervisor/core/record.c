#include "supervisor/core/record.h"

#include "base/fields.h"
#include "supervisor/core/rules.h"

static const struct saved_field app_fields[] = {
    FIELD("unbooted", app, intent.awaits_boot),
    FIELD("wanted", app, intent.wanted),
    FIELD("dormant", app, intent.dormant),
    FIELD("removed", app, intent.removed),
    FIELD("ending", app, intent.ending),
    FIELD("exit_status", app, intent.exit_status),
    FIELD("changes_pending", app, source.pending),
    FIELD("half_deployed", app, source.hold_failed),
    FIELD("wish.made", app, deploy.requested.made),
    FIELD("wish.cause", app, deploy.requested.cause),
    FIELD("wish.insist", app, deploy.requested.insist),
    FIELD("wish.force", app, deploy.requested.force),
    FIELD("taking.made", app, deploy.in_progress.made),
    FIELD("taking.cause", app, deploy.in_progress.cause),
    FIELD("taking.insist", app, deploy.in_progress.insist),
    FIELD("taking.force", app, deploy.in_progress.force),
    FIELD("refusal", app, deploy.refusal),
    FIELD("shortages", app, deploy.shortages),
    FIELD("redeploy_at", app, deploy.retry_at),
    FIELD("untidy", app, releases.needs_prune),
    FIELD("failures", app, backoff.failures),
    FIELD("restarts", app, backoff.restarts),
    FIELD("retry_at", app, backoff.retry_at),
    FIELD("retry_newest", app, backoff.retry_desired),
    FIELD("last_error", app, backoff.last_error),
    FIELD("has_ports", app, ports.open),
    FIELD("paused", app, ports.paused),
    FIELD("used_at", app, ports.used_at),
    FIELD("reliefs", app, ports.backlog_generations),
    FIELD("recycle_time", app, recycling.next_time),
    FIELD("recycled_time", app, recycling.last_time),
    {0},
};

static const struct saved_field generation_fields[] = {
    FIELD("number", generation, number),
    FIELD("cause", generation, cause),
    FIELD("stage", generation, stage),
    FIELD("slot", generation, slot),
    FIELD("force", generation, force),
    FIELD("checked", generation, checked),
    FIELD("prepared", generation, prepared),
    FIELD("served", generation, served),
    FIELD("condemned", generation, failed_probation),
    FIELD("finished", generation, finished),
    FIELD("done", generation, done),
    FIELD("live_at", generation, live_at),
    FIELD("proven_at", generation, proven_at),
    FIELD("recycle_at", generation, recycle_at),
    FIELD("why", generation, why),
    {0},
};

static const struct saved_field domain_fields[] = {
    FIELD("id", domain, id),
    FIELD("instance", domain, instance),
    FIELD("state", domain, state),
    FIELD("prepares", domain, prepares),
    FIELD("active", domain, active),
    FIELD("launched_at", domain, launched_at),
    FIELD("deadline", domain, deadline),
    FIELD("calls_served", domain, calls_served),
    {0},
};

void table_add(struct settings_table *table, struct settings *settings)
{
    table->items = room_for_one_more(table->items, table->count, sizeof(struct settings *));
    table->items[table->count++] = settings;
}

void table_free(struct settings_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        settings_drop(table->items[i]);
    free(table->items);
}

/* Adds them if need be. */
static size_t table_index(struct settings_table *table, struct settings *settings)
{
    size_t index = 0;
    while (index < table->count && table->items[index] != settings &&
           !same_string(table->items[index]->text, settings->text))
        index++;
    if (index == table->count)
        table_add(table, settings_retain(settings));
    return index;
}

static void save_release(struct buffer *out, const char *key, const struct release *release,
                         struct settings_table *table)
{
    if (!release->settings)
        return;
    open_array(out, key);
    add_text_member(out, NULL, release->snapshot);
    add_number_member(out, NULL, (int64_t)table_index(table, release->settings));
    close_array(out);
}

static void load_release(struct release *release, const json_t *object, const char *key,
                         const struct settings_table *table)
{
    const json_t *saved = json_object_get(object, key);
    const char *snapshot = json_string_value(json_array_get(saved, 0));
    size_t index = (size_t)json_integer_value(json_array_get(saved, 1));
    if (snapshot && index < table->count && table->items[index])
        release_set(release, snapshot, table->items[index]);
}

static void load_name(char name[static SNAPSHOT_NAME_SIZE], const json_t *saved, const char *key)
{
    const char *text = string_member(saved, key);
    set_snapshot_name(name, text ? text : "");
}

void app_save_releases(struct buffer *out, const struct app *app, struct settings_table *table)
{
    const struct app_releases *releases = &app->releases;
    add_number_member(out, "generations", releases->generations);
    add_text_member(out, "source", releases->source_snapshot);
    add_text_member(out, "place", releases->run_directory);
    add_texts_member(out, "kept", &releases->kept);
    add_texts_member(out, "prepared", &releases->prepared);
    save_release(out, "newest", &releases->desired, table);
    save_release(out, "latest", &releases->last_live, table);
    save_release(out, "previous", &releases->before_last_live, table);
    save_release(out, "good", &releases->last_good, table);
}

void app_load_releases(struct app *app, const json_t *saved, const struct settings_table *table)
{
    struct app_releases *releases = &app->releases;
    releases->generations = (unsigned)integer_member(saved, "generations");
    load_name(releases->source_snapshot, saved, "source");
    load_name(releases->run_directory, saved, "place");
    releases->kept = json_to_strings(json_object_get(saved, "kept"));
    releases->prepared = json_to_strings(json_object_get(saved, "prepared"));
    load_release(&releases->desired, saved, "newest", table);
    load_release(&releases->last_live, saved, "latest", table);
    load_release(&releases->before_last_live, saved, "previous", table);
    load_release(&releases->last_good, saved, "good", table);
}

static void save_generation(struct buffer *out, const struct generation *generation,
                            struct settings_table *table)
{
    open_object(out, NULL);
    fields_save(out, generation_fields, generation);
    save_release(out, "release", &generation->release, table);
    add_text_member(out, "place", generation->run_directory);
    world_save_generation(out, generation);
    open_array(out, "domains");
    EACH (domain, &generation->domains) {
        if (!world_is_lasting(domain))
            continue;
        open_object(out, NULL);
        fields_save(out, domain_fields, domain);
        world_save_domain(out, domain);
        close_object(out);
    }
    close_array(out);
    close_object(out);
}

static bool resume_generation(struct app *app, const json_t *saved,
                              const struct settings_table *table)
{
    AUTO_RELEASE struct release release = {0};
    load_release(&release, saved, "release", table);
    if (!release.settings)
        return false;
    struct generation *generation = generation_new(app, &release, CAUSE_START);
    fields_load(saved, generation_fields, generation);
    load_name(generation->run_directory, saved, "place");
    if (generation->stage == STAGE_RETIRED)
        TAILQ_INSERT_TAIL(&app->retired, generation, link);
    else if (generation->stage == STAGE_LIVE)
        app->live = generation;
    else if (generation->cause == CAUSE_BACKLOG)
        app->backlog = generation;
    else
        app->candidate = generation;
    world_resume_generation(generation, saved);
    const json_t *domains = json_object_get(saved, "domains");
    for (size_t i = 0; i < json_array_size(domains); i++) {
        struct domain *domain = domain_new(generation, DOMAIN_LOADING);
        fields_load(json_array_get(domains, i), domain_fields, domain);
        world_resume_domain(domain, json_array_get(domains, i));
    }
    return true;
}

void app_save(struct buffer *out, const struct app *app, struct settings_table *table)
{
    table_index(table, app->settings);
    app_save_releases(out, app, table);
    fields_save(out, app_fields, app);
    open_array(out, "running");
    EACH_GENERATION (generation, app)
        save_generation(out, generation, table);
    close_array(out);
}

/* A snapshot in progress was lost, and for a moment the source was not watched. */
static void make_up_for_the_gap(struct app *app)
{
    const struct settings *settings = app->settings;
    struct snapshot_request lost = app->deploy.in_progress;
    app->deploy.in_progress = (struct snapshot_request){0};
    if (lost.made && app->intent.wanted && !app->intent.dormant)
        request_snapshot(app, lost);
    world_watch_source(app);
    bool watched = settings->source && settings->watching;
    bool had_changes = app->source.pending || app->source.hold_failed;
    app->source.pending = false;
    app->source.hold_failed &= watched;
    /* Without snapshots, a change that was none would restart the app. */
    if (watched && (settings->shadow_copy || had_changes))
        look_again(app);
}

bool app_resume(struct app *app, const json_t *saved, const struct settings_table *table)
{
    app_load_releases(app, saved, table);
    fields_load(saved, app_fields, app);
    const json_t *generations = json_object_get(saved, "running");
    for (size_t i = 0; i < json_array_size(generations); i++)
        if (!resume_generation(app, json_array_get(generations, i), table))
            return false;
    make_up_for_the_gap(app);
    world_wake_at(app, 0);
    return true;
}

/* The next snapshot stands in for the one that was lost. */
void app_resume_waiter(struct app *app, struct waiter *waiter, enum wait wait)
{
    add_waiter(app, waiter, wait == WAIT_SNAPSHOT ? WAIT_NEXT_SNAPSHOT : wait);
}

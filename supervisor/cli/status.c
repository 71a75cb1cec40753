/* `molt status`. */
#include <stdio.h>

#include "supervisor/cli/connection.h"
#include "supervisor/cli/table.h"
#include "supervisor/cli/verbs.h"

/* Of one domain, or of all of an app's. */
struct domain_totals {
    size_t count;
    json_int_t first_pid, memory, cpu;
};

static void count_domain(struct domain_totals *totals, const json_t *domain)
{
    if (totals->count++ == 0)
        totals->first_pid = integer_member(domain, "pid");
    totals->memory += integer_member(domain, "memory");
    totals->cpu += integer_member(domain, "cpu_ms");
}

static struct label in_seconds(millis duration)
{
    return duration_label(duration - (duration > SECOND ? duration % SECOND : 0));
}

static void add_pids(struct table *table, const struct domain_totals *totals)
{
    char text[48] = "-";
    if (totals->first_pid && totals->count > 1)
        snprintf(text, sizeof text, "%lld +%zu", totals->first_pid, totals->count - 1);
    else if (totals->first_pid)
        snprintf(text, sizeof text, "%lld", totals->first_pid);
    table_cell(table, text);
}

static void add_uptime_and_usage(struct table *table, const json_t *subject,
                                 const struct domain_totals *totals, bool measured)
{
    const json_t *uptime = json_object_get(subject, "uptime_ms");
    table_cell(table, json_is_integer(uptime) ? in_seconds(json_integer_value(uptime)).text : "-");
    if (measured) {
        table_cell(table, totals->count ? size_label((uint64_t)totals->memory).text : "-");
        table_cell(table, totals->count ? in_seconds(totals->cpu).text : "-");
    }
}

static void add_app(struct table *table, const json_t *app, bool measured)
{
    struct domain_totals totals = {0};
    const json_t *domains = json_object_get(app, "domains");
    for (size_t i = 0; i < json_array_size(domains); i++)
        count_domain(&totals, json_array_get(domains, i));
    table_member(table, app, "name");
    table_member(table, app, "state");
    add_pids(table, &totals);
    table_member(table, app, "generation");
    table_member(table, app, "snapshot");
    add_uptime_and_usage(table, app, &totals, measured);
    table_member(table, app, "restarts");
    table_end_row(table);
    table_remark(table, "", string_member(app, "note"));
    table_remark(table, "source is ahead: ", string_member(app, "source_ahead"));
    table_remark(table, "last error: ", string_member(app, "last_error"));
    json_int_t dropped = integer_member(app, "dropped_log_lines");
    if (dropped)
        buffer_format(&table->text, "  log lines dropped: %lld\n", dropped);
}

static void print_apps(const json_t *apps, bool measured, bool with_version)
{
    struct table table =
        table_with_headings(measured ? "APP STATE PID GEN SNAPSHOT UPTIME MEMORY CPU RESTARTS"
                                     : "APP STATE PID GEN SNAPSHOT UPTIME RESTARTS");
    for (size_t i = 0; i < json_array_size(apps); i++) {
        const json_t *app = json_array_get(apps, i);
        add_app(&table, app, measured);
        table_remark(&table, "version: ", with_version ? string_member(app, "version") : NULL);
    }
    table_print(&table);
}

static void print_domains(const json_t *domains, bool measured)
{
    if (!json_array_size(domains))
        return;
    struct table table = table_with_headings(measured ? "DOMAIN STATE PID GEN UPTIME MEMORY CPU"
                                                      : "DOMAIN STATE PID GEN UPTIME");
    for (size_t i = 0; i < json_array_size(domains); i++) {
        const json_t *domain = json_array_get(domains, i);
        struct domain_totals totals = {0};
        count_domain(&totals, domain);
        table_member(&table, domain, "id");
        table_member(&table, domain, "state");
        add_pids(&table, &totals);
        table_member(&table, domain, "generation");
        add_uptime_and_usage(&table, domain, &totals, measured);
        table_end_row(&table);
    }
    putchar('\n');
    table_print(&table);
}

static void print_snapshots(const json_t *app)
{
    AUTO_STRINGS struct strings ids = json_to_strings(json_object_get(app, "snapshots"));
    if (ids.count)
        puts("\nSNAPSHOTS, newest first");
    EACH_STRING (id, &ids)
        say("%s%s%s", id, same_string(id, string_member(app, "snapshot")) ? "  live" : "",
            same_string(id, string_member(app, "last_good")) ? "  last good" : "");
}

int verb_status(const struct arguments *arguments)
{
    const char *only = operand(arguments, 0);
    bool measured = !has_flag(arguments, "brief");
    struct buffer params = params_about(only);
    if (!measured)
        add_flag_member(&params, "usage", false);
    struct slice result = slice_of(ask(arguments, "status", params));
    AUTO_JSON json_t *status = parse_answer(result);
    const json_t *apps = json_object_get(status, "apps");
    if (has_flag(arguments, "json")) {
        print_json(result);
    } else if (only) {
        print_apps(apps, measured, true);
        print_domains(json_object_get(json_array_get(apps, 0), "domains"), measured);
        print_snapshots(json_array_get(apps, 0));
    } else {
        print_apps(apps, measured, false);
    }
    for (size_t i = 0; i < json_array_size(apps); i++)
        if (!same_string(string_member(json_array_get(apps, i), "state"), "running"))
            return EXIT_NOT_RUNNING;
    return EXIT_DONE;
}

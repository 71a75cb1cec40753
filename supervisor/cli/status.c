/* `molt status`. It reads the answer in place: building a tree of values from it would double the
 * command's time with 100 apps. */
#include "supervisor/cli/cli.h"

/* Of an app or a domain. */
enum member {
    NAME,
    ID,
    STATE,
    PID,
    GENERATION,
    SNAPSHOT,
    UPTIME,
    MEMORY,
    CPU,
    RESTARTS,
    NOTE,
    SOURCE_AHEAD,
    LAST_ERROR,
    DROPPED_LINES,
    VERSION,
    DOMAINS,
    MEMBERS
};

static const char *const member_names[MEMBERS] = {
    "name",    "id",     "state",    "pid",  "generation",   "snapshot",   "uptime_ms",
    "memory",  "cpu_ms", "restarts", "note", "source_ahead", "last_error", "dropped_log_lines",
    "version", "domains"};

#define EACH_ITEM(item, array) for (struct slice(item) = {0}; value_next(array, &(item));)

/* Of one domain, or of all of an app's. */
struct domain_totals {
    size_t count;
    int64_t first_pid, memory, cpu;
};

/* 0 unless it is a number. */
static int64_t number_in(struct slice value)
{
    int64_t number;
    return value_integer(value, &number) ? number : 0;
}

static void count_domain(struct domain_totals *totals, struct slice domain, struct slice *values)
{
    value_members(domain, member_names, values, MEMBERS);
    if (totals->count++ == 0)
        totals->first_pid = number_in(values[PID]);
    totals->memory += number_in(values[MEMORY]);
    totals->cpu += number_in(values[CPU]);
}

static struct label in_seconds(millis duration)
{
    return duration_label(duration - (duration > SECOND ? duration % SECOND : 0));
}

static void add_remark(struct table *table, const char *label, struct slice value)
{
    AUTO_FREE char *text = value_string(value);
    table_remark(table, label, text);
}

static void add_row_start(struct table *table, struct slice first, const struct slice *values,
                          const struct domain_totals *totals)
{
    char pids[48] = "-";
    if (totals->first_pid && totals->count > 1)
        snprintf(pids, sizeof pids, "%jd +%zu", (intmax_t)totals->first_pid, totals->count - 1);
    else if (totals->first_pid)
        snprintf(pids, sizeof pids, "%jd", (intmax_t)totals->first_pid);
    table_value(table, first);
    table_value(table, values[STATE]);
    table_cell(table, pids);
    table_value(table, values[GENERATION]);
}

static void add_uptime_and_usage(struct table *table, struct slice uptime,
                                 const struct domain_totals *totals, bool measured)
{
    int64_t duration;
    table_cell(table, value_integer(uptime, &duration) ? in_seconds(duration).text : "-");
    if (measured) {
        table_cell(table, totals->count ? size_label((uint64_t)totals->memory).text : "-");
        table_cell(table, totals->count ? in_seconds(totals->cpu).text : "-");
    }
}

static void add_app(struct table *table, const struct slice *app, bool measured)
{
    struct domain_totals totals = {0};
    struct slice values[MEMBERS];
    EACH_ITEM (domain, app[DOMAINS])
        count_domain(&totals, domain, values);
    add_row_start(table, app[NAME], app, &totals);
    table_value(table, app[SNAPSHOT]);
    add_uptime_and_usage(table, app[UPTIME], &totals, measured);
    table_value(table, app[RESTARTS]);
    table_end_row(table);
    add_remark(table, "", app[NOTE]);
    add_remark(table, "source is ahead: ", app[SOURCE_AHEAD]);
    add_remark(table, "last error: ", app[LAST_ERROR]);
    int64_t dropped = number_in(app[DROPPED_LINES]);
    if (dropped)
        buffer_format(&table->text, "  log lines dropped: %jd\n", (intmax_t)dropped);
}

static void print_domains(struct slice domains, bool measured)
{
    if (!value_next(domains, &(struct slice){0}))
        return;
    struct table table = table_with_headings(measured ? "DOMAIN STATE PID GEN UPTIME MEMORY CPU"
                                                      : "DOMAIN STATE PID GEN UPTIME");
    EACH_ITEM (domain, domains) {
        struct domain_totals totals = {0};
        struct slice values[MEMBERS];
        count_domain(&totals, domain, values);
        add_row_start(&table, values[ID], values, &totals);
        add_uptime_and_usage(&table, values[UPTIME], &totals, measured);
        table_end_row(&table);
    }
    putchar('\n');
    table_print(&table);
}

static void print_snapshots(struct slice text)
{
    AUTO_JSON json_t *app = parse_answer(text);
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
    bool measured = !has_flag(arguments, "brief"), json = has_flag(arguments, "json");
    bool all_run = true;
    struct buffer params = params_about(only);
    if (!measured)
        add_flag_member(&params, "usage", false);
    struct slice result = slice_of(ask(arguments, "status", params));
    struct slice apps = value_member(result, "apps"), last = {0}, values[MEMBERS];
    struct table table =
        table_with_headings(measured ? "APP STATE PID GEN SNAPSHOT UPTIME MEMORY CPU RESTARTS"
                                     : "APP STATE PID GEN SNAPSHOT UPTIME RESTARTS");
    EACH_ITEM (app, apps) {
        value_members(last = app, member_names, values, MEMBERS);
        all_run &= value_is(values[STATE], "running");
        if (!json)
            add_app(&table, values, measured);
    }
    if (json) {
        print_json(result);
        buffer_free(&table.text);
    } else if (only && last.bytes) {
        add_remark(&table, "version: ", values[VERSION]);
        table_print(&table);
        print_domains(values[DOMAINS], measured);
        print_snapshots(last);
    } else {
        table_print(&table);
    }
    return all_run ? EXIT_DONE : EXIT_NOT_RUNNING;
}

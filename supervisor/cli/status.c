/* `molt status`. The answer is read in place: building a tree of it would take longer than all the
 * rest. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "supervisor/cli/connection.h"
#include "supervisor/cli/output.h"
#include "supervisor/cli/table.h"
#include "supervisor/cli/verbs.h"

/* The members of an app and of a domain. */
enum field {
    NAME,
    STATE,
    GENERATION,
    SNAPSHOT,
    VERSION,
    UPTIME,
    RESTARTS,
    LAST_ERROR,
    LAST_GOOD,
    SNAPSHOTS,
    NOTE,
    SOURCE_AHEAD,
    DROPPED,
    DOMAINS,
    ID,
    PID,
    MEMORY,
    CPU,
    FIELDS,
};

static const char *const field_names[FIELDS] = {
    [NAME] = "name",
    [STATE] = "state",
    [GENERATION] = "generation",
    [SNAPSHOT] = "snapshot",
    [VERSION] = "version",
    [UPTIME] = "uptime_ms",
    [RESTARTS] = "restarts",
    [LAST_ERROR] = "last_error",
    [LAST_GOOD] = "last_good",
    [SNAPSHOTS] = "snapshots",
    [NOTE] = "note",
    [SOURCE_AHEAD] = "source_ahead",
    [DROPPED] = "dropped_log_lines",
    [DOMAINS] = "domains",
    [ID] = "id",
    [PID] = "pid",
    [MEMORY] = "memory",
    [CPU] = "cpu_ms",
};

struct fields {
    struct slice of[FIELDS];
};

/* Of one domain, or of all of an app's. */
struct usage {
    size_t domains;
    int64_t first_pid, memory, cpu;
};

static struct fields read_fields(struct slice object)
{
    struct fields fields = {0};
    value_members(object, field_names, fields.of, FIELDS);
    return fields;
}

static int64_t integer_or_zero(struct slice value)
{
    int64_t integer;
    return value_integer(value, &integer) ? integer : 0;
}

static bool same_value(struct slice a, struct slice b)
{
    return a.length && a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static void count_domain(struct usage *usage, const struct fields *domain)
{
    if (usage->domains++ == 0)
        usage->first_pid = integer_or_zero(domain->of[PID]);
    usage->memory += integer_or_zero(domain->of[MEMORY]);
    usage->cpu += integer_or_zero(domain->of[CPU]);
}

static void add_headings(struct table *table, const char *const *headings, bool measured)
{
    for (; *headings; headings++)
        table_cell(table, *headings);
    if (measured) {
        table_cell(table, "MEMORY");
        table_cell(table, "CPU");
    }
}

static void add_duration(struct table *table, millis duration)
{
    table_cell(table, duration_label(duration - (duration > SECOND ? duration % SECOND : 0)).text);
}

static void add_uptime(struct table *table, struct slice value)
{
    millis uptime;
    if (value_integer(value, &uptime))
        add_duration(table, uptime);
    else
        table_cell(table, "-");
}

static void add_usage(struct table *table, const struct usage *usage)
{
    table_cell(table, usage->domains ? size_label((uint64_t)usage->memory).text : "-");
    if (usage->domains)
        add_duration(table, usage->cpu);
    else
        table_cell(table, "-");
}

static void add_pids(struct table *table, const struct usage *usage)
{
    char text[48] = "-";
    if (usage->first_pid && usage->domains > 1)
        snprintf(text, sizeof text, "%" PRId64 " +%zu", usage->first_pid, usage->domains - 1);
    else if (usage->first_pid)
        snprintf(text, sizeof text, "%" PRId64, usage->first_pid);
    table_cell(table, text);
}

static void add_remarks(struct table *table, const struct fields *app)
{
    table_remark(table, "", app->of[NOTE]);
    table_remark(table, "source is ahead: ", app->of[SOURCE_AHEAD]);
    table_remark(table, "last error: ", app->of[LAST_ERROR]);
    int64_t dropped = integer_or_zero(app->of[DROPPED]);
    if (dropped)
        buffer_format(&table->text, "  log lines dropped: %" PRId64 "\n", dropped);
}

static void add_app(struct table *table, const struct fields *app, bool measured)
{
    struct usage usage = {0};
    for (struct slice item = {0}; value_next(app->of[DOMAINS], &item);) {
        struct fields domain = read_fields(item);
        count_domain(&usage, &domain);
    }
    table_value(table, app->of[NAME]);
    table_value(table, app->of[STATE]);
    add_pids(table, &usage);
    table_value(table, app->of[GENERATION]);
    table_value(table, app->of[SNAPSHOT]);
    add_uptime(table, app->of[UPTIME]);
    if (measured)
        add_usage(table, &usage);
    table_value(table, app->of[RESTARTS]);
    table_end_row(table);
    add_remarks(table, app);
}

static void print_domains(const struct fields *app, bool measured)
{
    struct slice item = {0};
    if (!value_next(app->of[DOMAINS], &item))
        return;
    struct table table = {0};
    add_headings(&table, (const char *[]){"DOMAIN", "STATE", "PID", "GEN", "UPTIME", NULL},
                 measured);
    table_end_row(&table);
    do {
        struct fields domain = read_fields(item);
        struct usage usage = {0};
        count_domain(&usage, &domain);
        table_value(&table, domain.of[ID]);
        table_value(&table, domain.of[STATE]);
        add_pids(&table, &usage);
        table_value(&table, domain.of[GENERATION]);
        add_uptime(&table, domain.of[UPTIME]);
        if (measured)
            add_usage(&table, &usage);
        table_end_row(&table);
    } while (value_next(app->of[DOMAINS], &item));
    putchar('\n');
    table_print(&table);
}

static void print_snapshots(const struct fields *app)
{
    struct slice item = {0};
    if (!value_next(app->of[SNAPSHOTS], &item))
        return;
    puts("\nSNAPSHOTS, newest first");
    do {
        AUTO_FREE char *id = value_string(item);
        say("%s%s%s", id ? id : "-", same_value(item, app->of[SNAPSHOT]) ? "  live" : "",
            same_value(item, app->of[LAST_GOOD]) ? "  last good" : "");
    } while (value_next(app->of[SNAPSHOTS], &item));
}

int verb_status(const struct arguments *arguments)
{
    bool measured = !has_flag(arguments, "brief"), for_people = !has_flag(arguments, "json");
    AUTO_BUFFER struct buffer params = {0};
    params_add_string(&params, "app", operand(arguments, 0));
    params_add(&params, "usage", measured ? NULL : "false");
    AUTO_CLIENT struct rpc_client client = CLIENT_UNCONNECTED;
    struct slice result;
    int status = ask(&client, arguments, "status", params.bytes, &result);
    if (status != EXIT_DONE)
        return status;

    struct table table = {0};
    if (for_people) {
        add_headings(&table,
                     (const char *[]){"APP", "STATE", "PID", "GEN", "SNAPSHOT", "UPTIME", NULL},
                     measured);
        table_cell(&table, "RESTARTS");
        table_end_row(&table);
    }
    struct fields app = {0};
    for (struct slice apps = value_member(result, "apps"), item = {0}; value_next(apps, &item);) {
        app = read_fields(item);
        if (!value_is(app.of[STATE], "running"))
            status = EXIT_NOT_RUNNING;
        if (for_people)
            add_app(&table, &app, measured);
    }
    if (!for_people) {
        print_json(result);
    } else if (operand(arguments, 0)) {
        table_remark(&table, "version: ", app.of[VERSION]);
        table_print(&table);
        print_domains(&app, measured);
        print_snapshots(&app);
    } else {
        table_print(&table);
    }
    return status;
}

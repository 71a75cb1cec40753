#include "supervisor/import/lineup.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"

enum {
    /* Leaves room in molt's 64 bytes for a number that tells twins apart. */
    LONGEST_NAME = 58
};

#define MOLT_SHUTDOWN_TIMEOUT (30 * SECOND)

void lineup_add(struct lineup *lineup, struct process process)
{
    process.position = lineup->count++;
    lineup->processes = room_for_one_more(lineup->processes, process.position, sizeof(process));
    lineup->processes[process.position] = process;
}

static char *fitting_name(const char *wanted)
{
    char *name = format("%.*s", LONGEST_NAME, *wanted ? wanted : "_");
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr(".-", *at)))
            *at = '_';
    return name;
}

static json_int_t count_up(json_t *counts, const char *name)
{
    json_int_t count = integer_member(counts, name) + 1;
    json_object_set_new_nocheck(counts, name, json_integer(count));
    return count;
}

/* supervisord's names are unique only within a group. */
static void give_names(const struct lineup *lineup, const struct scope *top)
{
    AUTO_JSON json_t *bearers = json_object();
    AUTO_JSON json_t *given = json_object();
    for (size_t i = 0; i < lineup->count; i++)
        count_up(bearers, lineup->processes[i].name);
    for (size_t i = 0; i < lineup->count; i++) {
        const struct process *process = &lineup->processes[i];
        AUTO_FREE char *wanted = integer_member(bearers, process->name) > 1
                                     ? format("%s.%s", process->group, process->name)
                                     : copy_string(process->name);
        AUTO_FREE char *base = fitting_name(wanted);
        AUTO_FREE char *name = copy_string(base);
        while (json_object_get(given, name)) {
            free(name);
            name = format("%s-%lld", base, count_up(given, base));
        }
        count_up(given, name);
        json_object_set_new(process->app, "name", json_string(name));
        struct scope scope = scope_in(top, process->section);
        if (!same_string(name, process->name))
            scope_note(&scope, "process_name", "%s:%s is now called %s", process->group,
                       process->name, name);
    }
}

static int compare_ranks(const struct process *a, const struct process *b)
{
    if (a->group_priority != b->group_priority)
        return a->group_priority < b->group_priority ? -1 : 1;
    return (a->priority > b->priority) - (a->priority < b->priority);
}

static int compare_processes(const void *left, const void *right)
{
    const struct process *a = left, *b = right;
    int order = compare_ranks(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* supervisord gives each program its time, however long that is. */
static void allow_for_stopping(const struct lineup *lineup, json_t *config)
{
    millis longest = 0;
    for (size_t i = 0; i < lineup->count; i++) {
        const char *text = string_member(lineup->processes[i].app, "stop_timeout");
        millis timeout;
        if (text && parse_duration(text, &timeout))
            longest = MAX(longest, timeout);
    }
    if (longest > MOLT_SHUTDOWN_TIMEOUT)
        json_object_set_new(config, "shutdown_timeout",
                            json_sprintf("%llds", (long long)(longest / SECOND)));
}

/* molt launches apps in the order written, and like supervisord waits for none of them. `after`
 * would order the stop too, but one app that fails would then hold up all the later ones. */
static void put_in_order(const struct lineup *lineup, const struct scope *top)
{
    struct process *processes = lineup->processes;
    if (lineup->count)
        qsort(processes, lineup->count, sizeof(*processes), compare_processes);
    for (size_t i = 0; i < lineup->count; i++) {
        struct scope scope = scope_in(top, processes[i].section);
        if (compare_ranks(&processes[i], &processes[lineup->count - 1]) != 0)
            scope_note(&scope, "priority",
                       "it starts before later programs, but stops together with them; to "
                       "have it outlast one, name it in that one's `after`");
    }
}

void lineup_finish(struct lineup *lineup, const struct scope *top, json_t *config)
{
    give_names(lineup, top);
    put_in_order(lineup, top);
    allow_for_stopping(lineup, config);
    json_t *apps = json_array();
    for (size_t i = 0; i < lineup->count; i++)
        json_array_append(apps, lineup->processes[i].app);
    json_object_set_new(config, "apps", apps);
}

void lineup_free(struct lineup *lineup)
{
    for (size_t i = 0; i < lineup->count; i++) {
        json_decref(lineup->processes[i].app);
        free(lineup->processes[i].name);
        free(lineup->processes[i].group);
    }
    free(lineup->processes);
}

#include "supervisor/import/lineup.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/units.h"

enum {
    /* Leaves room in molt's 64 bytes for a number that tells twins apart. */
    LONGEST_NAME = 58,
    /* Each app lists the whole rank before it, so the text grows with the square of this. */
    WIDEST_RANK = 100,
};

#define MOLT_STOP_TIMEOUT (10 * SECOND)
#define MOLT_SHUTDOWN_TIMEOUT (30 * SECOND)

void lineup_add(struct lineup *lineup, struct process process)
{
    process.position = lineup->count++;
    if ((process.position & (process.position - 1)) == 0)
        lineup->processes =
            reallocate(lineup->processes, 2 * process.position + 1, sizeof(process));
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

/* `after` waits for a manual app until someone starts it, and for one that is never restarted
 * until it has exited. Either could be for ever. */
static bool can_be_awaited(const struct scope *top, const struct process *process, size_t others)
{
    struct scope scope = scope_in(top, process->section);
    if (json_object_get(process->app, "start"))
        scope_note(&scope, "priority",
                   "later programs do not wait for this one, which starts by hand");
    else if (same_string(string_member(process->app, "restart"), "never"))
        scope_note(&scope, "priority",
                   "later programs do not wait for this one; name it in their `after` if it must "
                   "finish first");
    else if (others == WIDEST_RANK)
        scope_note(&scope, "priority", "later programs wait for only %d of this priority",
                   WIDEST_RANK);
    else {
        scope_note(&scope, "priority",
                   "through `after`, later programs now wait until this one is up");
        return true;
    }
    return false;
}

static millis stop_timeout(const json_t *app)
{
    const char *text = string_member(app, "stop_timeout");
    millis timeout;
    return text && parse_duration(text, &timeout) ? timeout : MOLT_STOP_TIMEOUT;
}

/* Returns how long stopping may take, rank by rank. */
static millis chain_ranks(const struct lineup *lineup, const struct scope *top)
{
    const struct process *processes = lineup->processes;
    AUTO_JSON json_t *awaited = NULL;
    millis total = 0;
    for (size_t first = 0, next = 0; first < lineup->count; first = next) {
        bool last = compare_ranks(&processes[first], &processes[lineup->count - 1]) == 0;
        AUTO_JSON json_t *rank = json_array();
        millis longest = 0;
        for (; next < lineup->count && !compare_ranks(&processes[first], &processes[next]);
             next++) {
            json_t *app = processes[next].app;
            longest = MAX(longest, stop_timeout(app));
            if (awaited)
                json_object_set(app, "after", awaited);
            if (!last && can_be_awaited(top, &processes[next], json_array_size(rank)))
                json_array_append(rank, json_object_get(app, "name"));
        }
        total += longest;
        if (json_array_size(rank)) {
            json_decref(awaited);
            awaited = take_pointer(&rank);
        }
    }
    return total;
}

void lineup_finish(struct lineup *lineup, const struct scope *top, json_t *config)
{
    give_names(lineup, top);
    if (lineup->count)
        qsort(lineup->processes, lineup->count, sizeof(struct process), compare_processes);
    /* supervisord gives each program its time, however long that takes in all. */
    millis stopping = chain_ranks(lineup, top);
    if (stopping > MOLT_SHUTDOWN_TIMEOUT)
        json_object_set_new(config, "shutdown_timeout",
                            json_sprintf("%llds", (long long)(stopping / SECOND)));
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

/* A supervisord file as a whole: its includes, its programs and groups, and their names and order.
 */
#include <glob.h>
#include <sys/param.h>

#include "fs/file.h"
#include "supervisor/config/config.h"
#include "supervisor/import/internal.h"

enum {
    USUAL_PRIORITY = 999,
    USUAL_DESCRIPTORS = 1024,
    /* Leaves room in molt's 64 bytes for a number that tells namesakes apart. */
    LONGEST_NAME = 58,
};

#define MOLT_SHUTDOWN_TIMEOUT (30 * SECOND)

struct imported_process {
    json_t *app;
    char *name, *group;
    const struct ini_section *section;
    long group_priority, priority;
    size_t position; /* as written */
};

struct file_conversion {
    struct ini_scope top; /* of [supervisord] */
    json_t *inherited;
    struct imported_process *processes;
    size_t count;
};

static void include_pattern(struct ini_files *sections, const struct ini_scope *scope,
                            const char *written)
{
    AUTO_FREE char *start = scope_start(scope);
    AUTO_FREE char *pattern = glob_from(start, written);
    __attribute__((cleanup(globfree))) glob_t found = {0};
    if (glob(pattern, GLOB_MARK, NULL, &found) != 0)
        note(scope->notes, scope->section->file, scope->section->line,
             "[include]: no file matches %s", written);
    for (size_t i = 0; i < found.gl_pathc && !*scope->error; i++)
        if (!has_suffix(found.gl_pathv[i], "/") &&
            !same_string(found.gl_pathv[i], sections->files.items[0]))
            sections_read(sections, found.gl_pathv[i], scope->error);
}

static void read_includes(struct ini_files *sections, const struct ini_scope *top)
{
    struct ini_scope scope = scope_in(top, take_section(sections, "include"));
    if (!scope.section)
        return;
    AUTO_FREE char *patterns = scope_text(&scope, "files");
    if (!patterns)
        scope_fail(&scope, "files", "[include] needs this key");
    for (char *rest = patterns, *pattern; (pattern = strsep(&rest, " \t\n"));)
        if (*pattern)
            include_pattern(sections, &scope, pattern);
    const struct ini_option *files = take_option(sections, scope.section, "files");
    if (files && files->file != sections->files.items[0])
        scope_note(
            &scope, "files",
            "supervisord follows no [include] in an included file, and neither does the import");
}

static void convert_log_level(const struct ini_scope *top, json_t *config)
{
    static const char *const theirs[] = {"critical", "error", "warn",    "info",
                                         "debug",    "trace", "blather", NULL};
    static const char *const ours[] = {"error", "error", "warning", "info",
                                       "debug", "debug", "debug"};
    int level = scope_choice(top, "loglevel", theirs);
    if (level >= 0)
        json_object_set_new(config, "log_level", json_string(ours[level]));
    else if (scope_has(top, "loglevel"))
        scope_fail(top, "loglevel", "\"%s\" is no level of supervisord's",
                   take_option(top->sections, top->section, "loglevel")->value);
}

/* Returns what programs inherit from the daemon's own process. */
static json_t *convert_daemon(const struct ini_scope *top)
{
    scope_environment(top, 2, top->shared);

    AUTO_FREE char *user = scope_text(top, "user");
    AUTO_FREE char *workdir = scope_directory(top);
    AUTO_JSON json_t *umask = scope_umask(top);
    json_t *inherited = json_pack("{so*}", "user", user ? json_bytes(user) : NULL);
    static const char *const daemon_only[] = {"directory", "umask"};
    bool foreground = scope_flag(top, "nodaemon", false);
    for (size_t i = 0; foreground && i < COUNT(daemon_only); i++)
        if (scope_has(top, daemon_only[i]))
            scope_note(top, daemon_only[i], "left out, as supervisord ignores it with nodaemon");
    if (!foreground && scope_has(top, "nodaemon"))
        scope_note(top, "nodaemon", "molt always runs in the foreground");
    if (!foreground && workdir)
        json_object_set_new(inherited, "workdir", json_bytes(workdir));
    if (!foreground && umask)
        json_object_set(inherited, "umask", umask);
    long descriptors = scope_number(top, "minfds", 0, 0, INT_MAX);
    if (descriptors > USUAL_DESCRIPTORS)
        json_object_set_new(inherited, "limits",
                            json_pack("{sI}", "nofile", (json_int_t)descriptors));
    return inherited;
}

static void set_name(json_t *names, const char *name, const char *value)
{
    json_object_set_new(names, name, json_string_nocheck(value));
}

static void add_process(struct file_conversion *conversion, struct ini_scope scope,
                        struct imported_process process)
{
    AUTO_JSON json_t *variables = json_object();
    scope_environment(&scope, 1, variables);
    scope.own = variables;
    process.name = scope_text(&scope, "process_name");
    if (!process.name)
        process.name = copy_string(string_member(scope.names, "program_name"));
    set_name(scope.names, "process_name", process.name);
    process.group = copy_string(string_member(scope.names, "group_name"));
    process.app = json_pack("{sn}", "name");
    convert_process(&scope, conversion->inherited, process.app);
    process.position = conversion->count++;
    conversion->processes =
        room_for_one_more(conversion->processes, process.position, sizeof(process));
    conversion->processes[process.position] = process;
}

/* `group` is NULL for a program that is a group by itself. */
static void add_program(struct file_conversion *conversion, const struct ini_section *section,
                        const char *group, long group_priority)
{
    AUTO_JSON json_t *names = json_object();
    AUTO_FREE char *title = copy_string(strchr(section->title, ':') + 1);
    const char *program = trim_blanks(title);
    set_name(names, "program_name", program);
    set_name(names, "group_name", group ? group : program);
    struct ini_scope scope = scope_in(&conversion->top, section);
    scope.names = names;

    long priority = scope_number(&scope, "priority", USUAL_PRIORITY, INT_MIN, INT_MAX);
    long count = scope_number(&scope, "numprocs", 1, 0, MOST_APPS);
    long first = scope_number(&scope, "numprocs_start", 0, INT_MIN, INT_MAX);
    const struct ini_option *name = take_option(scope.sections, section, "process_name");
    if (count > 1 && !(name && strstr(name->value, "%(process_num)")))
        scope_fail(&scope, "numprocs", "more than one needs %%(process_num)d in process_name");
    if (conversion->count + (size_t)count > MOST_APPS)
        scope_fail(&scope, "numprocs", "a config holds at most %d apps", MOST_APPS);
    if (!count)
        scope_note(&scope, "numprocs", "the program has no process, and is left out");
    json_object_set_new(names, "numprocs", json_sprintf("%ld", count));
    for (long number = first; number < first + count && !*scope.error; number++) {
        json_object_set_new(names, "process_num", json_sprintf("%ld", number));
        add_process(conversion, scope,
                    (struct imported_process){.section = section,
                                              .priority = priority,
                                              .group_priority = group ? group_priority : priority});
    }
}

static void add_group(struct file_conversion *conversion, struct ini_section *section)
{
    section->used = true;
    struct ini_scope scope = scope_in(&conversion->top, section);
    AUTO_FREE char *group = copy_string(strchr(section->title, ':') + 1);
    AUTO_FREE char *programs = scope_text(&scope, "programs");
    long priority = scope_number(&scope, "priority", USUAL_PRIORITY, INT_MIN, INT_MAX);
    note(scope.notes, section->file, section->line,
         "[%s]: its programs become apps; molt has no groups, so verbs name each", section->title);
    for (char *rest = programs && *programs ? programs : NULL, *name;
         (name = strsep(&rest, ","));) {
        name = trim_blanks(name);
        AUTO_FREE char *title = format("program:%s", name);
        AUTO_FREE char *fastcgi = format("fcgi-program:%s", name);
        struct ini_section *member = take_section(scope.sections, title);
        struct ini_section *other = take_section(scope.sections, fastcgi);
        if (member)
            add_program(conversion, member, trim_blanks(group), priority);
        else if (other)
            other->used = false;
        else
            scope_fail(&scope, "programs", "there is no [%s]", title);
    }
}

static void add_programs(struct file_conversion *conversion)
{
    const struct named_list *all = &conversion->top.sections->all;
    for (size_t i = 0; i < all->count; i++) {
        struct ini_section *section = all->items[i];
        if (after_prefix(section->title, "group:"))
            add_group(conversion, section);
    }
    for (size_t i = 0; i < all->count; i++) {
        struct ini_section *section = all->items[i];
        if (after_prefix(section->title, "program:") && !section->used) {
            section->used = true;
            add_program(conversion, section, NULL, 0);
        }
    }
}

static json_int_t count_up(json_t *counts, const char *name)
{
    json_int_t count = integer_member(counts, name) + 1;
    json_object_set_new_nocheck(counts, name, json_integer(count));
    return count;
}

/* supervisord's names are unique only within a group. */
static void give_names(const struct file_conversion *conversion)
{
    AUTO_JSON json_t *uses = json_object();
    AUTO_JSON json_t *given = json_object();
    for (size_t i = 0; i < conversion->count; i++)
        count_up(uses, conversion->processes[i].name);
    for (size_t i = 0; i < conversion->count; i++) {
        const struct imported_process *process = &conversion->processes[i];
        AUTO_FREE char *wanted = integer_member(uses, process->name) > 1
                                     ? format("%s.%s", process->group, process->name)
                                     : copy_string(process->name);
        AUTO_FREE char *base = safe_name(*wanted ? wanted : "_", LONGEST_NAME);
        AUTO_FREE char *name = copy_string(base);
        while (json_object_get(given, name)) {
            free(name);
            name = format("%s-%lld", base, count_up(given, base));
        }
        count_up(given, name);
        json_object_set_new(process->app, "name", json_string(name));
        struct ini_scope scope = scope_in(&conversion->top, process->section);
        if (!same_string(name, process->name))
            scope_note(&scope, "process_name", "%s:%s is now called %s", process->group,
                       process->name, name);
    }
}

static int compare_ranks(const struct imported_process *a, const struct imported_process *b)
{
    if (a->group_priority != b->group_priority)
        return a->group_priority < b->group_priority ? -1 : 1;
    return (a->priority > b->priority) - (a->priority < b->priority);
}

static int compare_processes(const void *left, const void *right)
{
    const struct imported_process *a = left, *b = right;
    int order = compare_ranks(a, b);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* supervisord gives each program its time, however long that is. */
static void allow_for_stopping(const struct file_conversion *conversion, json_t *config)
{
    millis longest = 0;
    for (size_t i = 0; i < conversion->count; i++) {
        const char *text = string_member(conversion->processes[i].app, "stop_timeout");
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
static void put_in_order(const struct file_conversion *conversion)
{
    struct imported_process *processes = conversion->processes;
    if (conversion->count)
        qsort(processes, conversion->count, sizeof(*processes), compare_processes);
    for (size_t i = 0; i < conversion->count; i++) {
        struct ini_scope scope = scope_in(&conversion->top, processes[i].section);
        if (compare_ranks(&processes[i], &processes[conversion->count - 1]) != 0)
            scope_note(&scope, "priority",
                       "it starts before later programs, but stops together with them; to "
                       "have it outlast one, name it in that one's `after`");
    }
}

/* Frees the processes. */
static json_t *take_apps(struct file_conversion *conversion)
{
    json_t *apps = json_array();
    for (size_t i = 0; i < conversion->count; i++) {
        json_array_append_new(apps, conversion->processes[i].app);
        free(conversion->processes[i].name);
        free(conversion->processes[i].group);
    }
    free(conversion->processes);
    return apps;
}

static const char *what_instead(const char *title)
{
    static const char *const advice[][2] = {
        {"eventlistener:", "; see on_event, health and recycle"},
        {"fcgi-program:", "; molt passes sockets as systemd does, not as standard input"},
        {"unix_http_server", "; molt has a control socket of its own"},
        {"inet_http_server", "; see the dashboard"},
    };
    for (size_t i = 0; i < COUNT(advice); i++)
        if (after_prefix(title, advice[i][0]))
            return advice[i][1];
    return "";
}

static void note_unused(const struct ini_files *sections, json_t *notes)
{
    for (size_t i = 0; i < sections->all.count; i++) {
        const struct ini_section *section = sections->all.items[i];
        if (!section->used)
            note(notes, section->file, section->line, "[%s]: no counterpart, so it is left out%s",
                 section->title, what_instead(section->title));
        for (size_t j = 0; section->used && j < section->options.count; j++) {
            const struct ini_option *option = section->options.items[j];
            if (!option->used)
                note(notes, option->file, option->line, "%s: no counterpart in [%s]", option->key,
                     section->title);
        }
    }
}

json_t *convert_supervisord(const char *path, json_t *notes, char **error)
{
    __attribute__((cleanup(sections_free))) struct ini_files sections = {0};
    if (!sections_read(&sections, path, error))
        return NULL;
    if (!sections.all.count) {
        set_error(error, "%s has no [section] of a supervisord file", path);
        return NULL;
    }
    AUTO_JSON json_t *config = json_object();
    AUTO_JSON json_t *shared = json_object();
    struct file_conversion conversion = {
        .top = {.sections = &sections, .shared = shared, .notes = notes, .error = error},
    };
    read_includes(&sections, &conversion.top);
    conversion.top.section = take_section(&sections, "supervisord");
    convert_log_level(&conversion.top, config);
    AUTO_JSON json_t *inherited = convert_daemon(&conversion.top);
    conversion.inherited = inherited;
    add_programs(&conversion);
    give_names(&conversion);
    put_in_order(&conversion);
    allow_for_stopping(&conversion, config);
    json_object_set_new(config, "apps", take_apps(&conversion));
    note_unused(&sections, notes);
    return *error ? NULL : take_pointer(&config);
}

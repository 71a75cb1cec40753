#include "supervisor/import/supervisord.h"

#include <glob.h>
#include <limits.h>
#include <string.h>

#include "fs/file.h"
#include "supervisor/config/config.h"
#include "supervisor/import/lineup.h"
#include "supervisor/import/program.h"

enum {
    USUAL_PRIORITY = 999,
    USUAL_DESCRIPTORS = 1024,
};

struct conversion {
    struct scope top; /* of [supervisord] */
    json_t *inherited;
    struct lineup lineup;
};

static void include_pattern(struct sections *sections, const struct scope *scope,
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

static void read_includes(struct sections *sections, const struct scope *top)
{
    struct scope scope = scope_in(top, take_section(sections, "include"));
    if (!scope.section)
        return;
    AUTO_FREE char *patterns = scope_text(&scope, "files");
    if (!patterns)
        scope_fail(&scope, "files", "[include] needs this key");
    for (char *rest = patterns, *pattern; (pattern = strsep(&rest, " \t\n"));)
        if (*pattern)
            include_pattern(sections, &scope, pattern);
    const struct entry *files = take_entry(sections, scope.section, "files");
    if (files && files->file != sections->files.items[0])
        scope_note(
            &scope, "files",
            "supervisord follows no [include] in an included file, and neither does the import");
}

static void convert_log_level(const struct scope *top, json_t *config)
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
                   take_entry(top->sections, top->section, "loglevel")->value);
}

/* Returns what programs inherit from the daemon's own process. */
static json_t *convert_daemon(const struct scope *top)
{
    AUTO_JSON json_t *variables = json_object();
    scope_environment(top, 2, variables);
    json_object_update(top->shared, variables);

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

static void add_process(struct conversion *conversion, struct scope scope, struct process process)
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
    lineup_add(&conversion->lineup, process);
}

/* `group` is NULL for a program that is a group by itself. */
static void add_program(struct conversion *conversion, const struct section *section,
                        const char *group, long group_priority)
{
    AUTO_JSON json_t *names = json_object();
    AUTO_FREE char *title = copy_string(strchr(section->title, ':') + 1);
    const char *program = trim_blanks(title);
    set_name(names, "program_name", program);
    set_name(names, "group_name", group ? group : program);
    struct scope scope = scope_in(&conversion->top, section);
    scope.names = names;

    long priority = scope_number(&scope, "priority", USUAL_PRIORITY, INT_MIN, INT_MAX);
    long count = scope_number(&scope, "numprocs", 1, 0, MOST_APPS);
    long first = scope_number(&scope, "numprocs_start", 0, INT_MIN, INT_MAX);
    const struct entry *name = take_entry(scope.sections, section, "process_name");
    if (count > 1 && !(name && strstr(name->value, "%(process_num)")))
        scope_fail(&scope, "numprocs", "more than one needs %%(process_num)d in process_name");
    if (conversion->lineup.count + (size_t)count > MOST_APPS)
        scope_fail(&scope, "numprocs", "a config holds at most %d apps", MOST_APPS);
    if (!count)
        scope_note(&scope, "numprocs", "the program has no process, and is left out");
    json_object_set_new(names, "numprocs", json_sprintf("%ld", count));
    for (long number = first; number < first + count && !*scope.error; number++) {
        json_object_set_new(names, "process_num", json_sprintf("%ld", number));
        add_process(conversion, scope,
                    (struct process){.section = section,
                                     .priority = priority,
                                     .group_priority = group ? group_priority : priority});
    }
}

static void add_group(struct conversion *conversion, struct section *section)
{
    section->used = true;
    struct scope scope = scope_in(&conversion->top, section);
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
        struct section *member = take_section(scope.sections, title);
        struct section *other = take_section(scope.sections, fastcgi);
        if (member)
            add_program(conversion, member, trim_blanks(group), priority);
        else if (other)
            other->used = false;
        else
            scope_fail(&scope, "programs", "there is no [%s]", title);
    }
}

static void add_programs(struct conversion *conversion)
{
    const struct catalogue *all = &conversion->top.sections->all;
    for (size_t i = 0; i < all->count; i++) {
        struct section *section = all->items[i];
        if (after_prefix(section->title, "group:"))
            add_group(conversion, section);
    }
    for (size_t i = 0; i < all->count; i++) {
        struct section *section = all->items[i];
        if (after_prefix(section->title, "program:") && !section->used) {
            section->used = true;
            add_program(conversion, section, NULL, 0);
        }
    }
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

static void note_unused(const struct sections *sections, struct notes *notes)
{
    for (size_t i = 0; i < sections->all.count; i++) {
        const struct section *section = sections->all.items[i];
        if (!section->used)
            note(notes, section->file, section->line, "[%s]: no counterpart, so it is left out%s",
                 section->title, what_instead(section->title));
        for (size_t j = 0; section->used && j < section->entries.count; j++) {
            const struct entry *entry = section->entries.items[j];
            if (!entry->used)
                note(notes, entry->file, entry->line, "%s: no counterpart in [%s]", entry->key,
                     section->title);
        }
    }
}

json_t *convert_supervisord(const char *path, struct notes *notes, char **error)
{
    __attribute__((cleanup(sections_free))) struct sections sections = {0};
    if (!sections_read(&sections, path, error))
        return NULL;
    if (!sections.all.count) {
        set_error(error, "%s has no [section] of a supervisord file", path);
        return NULL;
    }
    AUTO_JSON json_t *config = json_object();
    AUTO_JSON json_t *shared = json_object();
    struct conversion conversion = {
        .top = {.sections = &sections, .shared = shared, .notes = notes, .error = error},
    };
    read_includes(&sections, &conversion.top);
    conversion.top.section = take_section(&sections, "supervisord");
    convert_log_level(&conversion.top, config);
    AUTO_JSON json_t *inherited = convert_daemon(&conversion.top);
    conversion.inherited = inherited;
    add_programs(&conversion);
    lineup_finish(&conversion.lineup, &conversion.top, config);
    lineup_free(&conversion.lineup);
    note_unused(&sections, notes);
    return *error ? NULL : take_pointer(&config);
}

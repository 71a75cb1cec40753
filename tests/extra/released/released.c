#include "tests/extra/released/released.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

enum {
    MOST_COMMITS = 64
};

static const char *released_molt, *entries;

struct criterion_test_params released_commits(void)
{
    static struct released_commit commits[MOST_COMMITS];
    size_t count = 0;
    FILE *list = fopen(SOURCE_DIRECTORY "/tests/extra/released/commits.txt", "re");
    if (!list)
        abort();
    for (char line[256]; fgets(line, sizeof line, list);) {
        if (count == MOST_COMMITS)
            abort();
        count += isxdigit(*line) && sscanf(line, "%40s", commits[count].id) == 1;
    }
    fclose(list);
    return cr_make_param_array(struct released_commit, commits, count);
}

void use_commit(const struct released_commit *commit)
{
    released_molt = text("%s/%s/bin/molt", RELEASED_DIRECTORY, commit->id);
}

void add_app(const char *name, const char *keys, ...)
{
    va_list arguments;
    va_start(arguments, keys);
    AUTO_FREE char *filled = format_list(keys, arguments);
    va_end(arguments);
    const char *entry = text("{ name = \"%s\"; %s }", name, filled);
    entries = entries ? text("%s,\n%s", entries, entry) : entry;
}

/* No timeout may end a state that a test has set up, and no quiet time may hide a deploy. */
void start_released(void)
{
    const char *config = text("watch_config = true; log_level = \"debug\";\n"
                              "shutdown_timeout = \"25s\"; control_group = \"%s\";\n"
                              "defaults = { probation = \"1ms\"; settle = \"10ms\";\n"
                              "             start_timeout = \"1h\"; stop_timeout = \"1h\"; };\n"
                              "apps = (%s);\n",
                              shell("printf %%s $(id -gn)"), entries);
    launch_molt((struct molt_plan){.config = config, .program = released_molt})->may_be_replaced =
        true;
}

void upgrade_to_working_tree(void)
{
    current_molt()->program = BUILD_DIRECTORY "/bin/molt";
    MUST("upgrade");
    CHECK_CONTAINS(shell("readlink /proc/%d/exe", supervisor_pid()), BUILD_DIRECTORY "/libexec/");
}

void restart_as_working_tree(void)
{
    stop_molt();
    launch_molt((struct molt_plan){0});
}

void await_proven(const char *app)
{
    AWAIT_STATE(app, "running");
    EVENTUALLY(status_is(app, "last_good", status_text(app, "snapshot")));
    const char *older = text("\"generation\":%ld,", status_number(app, "generation"));
    EVENTUALLY(occurrences(json_shown(status_of(app, "domains")), older) ==
               status_count(app, "domains"));
}

static void deploy_fixture(const char *name, const char *app, const char *file, int version)
{
    put_fixture(name, "next", version, "");
    MUST("hold", app, "--", "mv", "next", text("%s/%s", app, file));
    await_proven(app);
}

void deploy_program(const char *app, int version)
{
    deploy_fixture("general", app, "serve", version);
}

void deploy_module(const char *app, int version)
{
    deploy_fixture("general.so", app, "m.so", version);
}

long data_number(const char *app, const char *key)
{
    json_t *answer = rpc("data.get", "{\"app\":\"%s\",\"key\":\"%s\"}", app, key).result;
    return json_at(answer, "value") ? (long)integer_member(answer, "value") : -1;
}

static bool is_zero(const json_t *value)
{
    return !json_is_true(value) && !json_integer_value(value) && !json_string_length(value) &&
           !json_array_size(value) && !json_object_size(value);
}

static bool matches_any(const char *path, const char *const *globs)
{
    while (globs && *globs && fnmatch(*globs, path, 0) != 0)
        globs++;
    return globs && *globs;
}

static void list_losses(struct buffer *out, const char *path, json_t *expected, json_t *found,
                        const char *const *changing)
{
    const char *prefix = *path ? text("%s.", path) : "", *key;
    size_t index;
    json_t *part;
    if (found ? matches_any(path, changing) : is_zero(expected))
        return;
    if (json_is_object(expected)) {
        json_object_foreach (expected, key, part)
            list_losses(out, text("%s%s", prefix, key), part, json_object_get(found, key),
                        changing);
    } else if (json_is_array(expected) && json_array_size(expected) == json_array_size(found)) {
        json_array_foreach (expected, index, part)
            list_losses(out, text("%s%zu", prefix, index), part, json_array_get(found, index),
                        changing);
    } else if (!json_equal(expected, found)) {
        buffer_format(out, "\n  %s was %s, and is %s", path, json_shown(expected),
                      found ? json_shown(found) : "missing");
    }
}

void check_carried_over(const char *what, json_t *expected, json_t *found,
                        const char *const *changing)
{
    AUTO_BUFFER struct buffer losses = {0};
    CHECK_SAYING(!is_zero(expected), "nothing was found of %s", what);
    list_losses(&losses, "", expected, found, changing);
    CHECK_SAYING(!losses.length, "not all of %s carried over from %s:%s", what, released_molt,
                 losses.bytes);
}

#include "tests/extra/released/records.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static struct connection *upgrader;

/* The keeper holds it as descriptor 5. A line is a name, a space, and the record unless it is gone.
 */
static const char *journal_path(void)
{
    return text("/proc/%d/fd/5", current_molt()->job->pid);
}

json_t *pause_upgrade(void)
{
    if (!upgrader)
        upgrader = open_connection();
    send_request(upgrader, "upgrade", "{\"program\":\"" PAUSING_SUPERVISOR "\"}");
    EVENTUALLY(exists("paused"));

    json_t *records = json_parsed("{}");
    AUTO_FREE char *lines = copy_string(read_text(journal_path()));
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *name = strsep(&line, " ");
        if (line && *line)
            CHECK(json_object_set(records, name, json_parsed(line)) == 0);
        else
            json_object_del(records, name);
    }
    return records;
}

void amend_record(json_t *records, const char *path, const char *members)
{
    CHECK_SAYING(json_object_update(json_at(records, path), json_parsed(members)) == 0,
                 "the records have no %s", path);
    const char *name = text("%.*s", (int)strcspn(path, "."), path);
    AUTO_CLOSE int journal = open(journal_path(), O_WRONLY | O_APPEND | O_CLOEXEC);
    CHECK(dprintf(journal, "%s %s\n", name, json_shown(json_at(records, name))) > 0);
}

void finish_upgrade(void)
{
    remove_tree("paused");
    struct answer answer = receive_answer(upgrader);
    CHECK_SAYING(answer.code == 0, "the upgrade failed: %s", answer.message);
    current_molt()->program = BUILD_DIRECTORY "/bin/molt";
}

json_t *read_state_files(void)
{
    json_t *files = json_parsed("{}");
    AUTO_FREE char *names = copy_string(shell("ls state/apps"));
    for (char *rest = names, *name; (name = strsep(&rest, "\n")) && *name;)
        json_object_set(files, name,
                        json_parsed(read_text(text("state/apps/%s/state.json", name))));
    return files;
}

/* A release is a snapshot and an index into the table. */
static void spell_out_release(json_t *release, json_t *table)
{
    json_t *index = json_array_get(release, 1);
    if (json_is_integer(index))
        json_array_set(release, 1, json_array_get(table, (size_t)json_integer_value(index)));
}

/* Leaves of each table only its first entry, which in a live record is the app's own settings. */
static json_t *with_settings_spelled_out(json_t *records)
{
    static const char *const releases[] = {"newest", "latest", "previous", "good"};
    json_t *copy = json_parsed(json_shown(records)), *record, *part;
    const char *name;
    size_t index;
    json_object_foreach (copy, name, record) {
        json_t *table = json_object_get(record, "settings");
        json_array_foreach (table, index, part)
            json_array_set(table, index, json_parsed(json_string_value(part)));
        for (size_t i = 0; i < COUNT(releases); i++)
            spell_out_release(json_object_get(record, releases[i]), table);
        json_array_foreach (json_object_get(record, "running"), index, part)
            spell_out_release(json_object_get(part, "release"), table);
        while (json_array_size(table) > 1)
            json_array_remove(table, 1);
    }
    return copy;
}

void check_records(const char *what, json_t *expected, json_t *found, const char *const *changing)
{
    check_carried_over(what, with_settings_spelled_out(expected), with_settings_spelled_out(found),
                       changing);
}

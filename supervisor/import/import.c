#include "supervisor/import/import.h"

#include "supervisor/config/config.h"
#include "supervisor/config/procfile.h"
#include "supervisor/config/shell.h"
#include "supervisor/import/print.h"
#include "supervisor/import/supervisord.h"

void notes_add(struct notes *notes, const char *line)
{
    if (!notes->seen)
        notes->seen = json_object();
    if (json_object_get(notes->seen, line))
        return;
    json_object_set_nocheck(notes->seen, line, json_true());
    strings_add(&notes->lines, line);
}

void note(struct notes *notes, const char *file, unsigned line, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    AUTO_FREE char *remark = format_list(text, arguments);
    va_end(arguments);
    AUTO_FREE char *whole = format("%s:%u: %s", file, line, remark);
    notes_add(notes, whole);
}

void notes_free(struct notes *notes)
{
    strings_free(&notes->lines);
    json_decref(notes->seen);
}

/* A config starts a program's path at itself, and the imported one may be saved anywhere. */
static void anchor_program(json_t *app)
{
    AUTO_FREE char *command = json_bytes_value(json_object_get(app, "command"));
    AUTO_FREE char *home = json_bytes_value(json_object_get(app, "workdir"));
    AUTO_FREE char *anchored = shell_anchor(command, home);
    json_object_set_new(app, "command", json_bytes(anchored));
}

static json_t *convert_procfile(const char *path, char **error)
{
    /* What `molt run` would refuse makes no good config either. */
    AUTO_JSON json_t *origin = json_pack("{so}", "file", json_bytes(path));
    struct config *checked = config_load(origin, error);
    AUTO_JSON json_t *entries = checked ? procfile_read(path, error) : NULL;
    config_free(checked);
    if (!entries)
        return NULL;
    json_t *apps = json_array();
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *app = json_object_get(json_array_get(entries, i), "app");
        anchor_program(app);
        json_array_append(apps, app);
    }
    return json_pack("{so}", "apps", apps);
}

char *import_file(const char *path, struct notes *notes, char **error)
{
    AUTO_JSON json_t *config = names_procfile(path) ? convert_procfile(path, error)
                                                    : convert_supervisord(path, notes, error);
    return config ? print_config(config) : NULL;
}

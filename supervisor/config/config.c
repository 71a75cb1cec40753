/* Reads a config's files, in the order written, into a roster. */
#include "supervisor/config/config.h"

#include <errno.h>
#include <glob.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "base/accounts.h"
#include "base/text.h"
#include "fs/file.h"
#include "supervisor/config/decode.h"
#include "supervisor/config/document.h"
#include "supervisor/config/merge.h"
#include "supervisor/config/procfile.h"
#include "supervisor/config/roster.h"

enum {
    DEEPEST_INCLUDE = 16
};

/* One file, while it and those that it includes are read. */
struct reading {
    struct roster *roster;
    struct document *document;
    struct layer top, defaults;
    unsigned depth;
    char **error;
};

static bool load_file(struct roster *roster, const char *path, const struct reading *includer,
                      char **error);

/* A file counts once, so that a glob may match the file that holds it. */
static bool is_new_file(struct roster *roster, const struct stat *status)
{
    AUTO_FREE char *identity =
        format("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    return roster_first_sight(roster, "file", identity);
}

PRINTF(2, 3) static bool refuse_include(const struct reading *reading, const char *text, ...)
{
    va_list arguments;
    va_start(arguments, text);
    AUTO_FAULT struct fault fault = {copy_string("include"), format_list(text, arguments)};
    va_end(arguments);
    return layer_blame(&reading->top, &fault, reading->error);
}

static bool include_file(const struct reading *reading, const char *path, bool matched)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return refuse_include(reading, "cannot include %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return matched ||
               refuse_include(reading, "%s is a directory; include \"%s/*.conf\"", path, path);
    if (!S_ISREG(status.st_mode))
        return refuse_include(reading, "cannot include %s: it is not a regular file", path);
    if (reading->depth == DEEPEST_INCLUDE)
        return refuse_include(reading, "includes nest at most %d deep", DEEPEST_INCLUDE);
    return !is_new_file(reading->roster, &status) ||
           load_file(reading->roster, path, reading, reading->error);
}

/* A directory that cannot be read would make its apps look removed. */
static int stops_glob(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT && cause != ENOTDIR;
}

static bool include_pattern(const struct reading *reading, const char *written)
{
    AUTO_FREE char *path = path_from(reading->top.home, written);
    roster_note_file(reading->roster, path);
    if (!strpbrk(written, "*?["))
        return include_file(reading, path, false);

    AUTO_FREE char *pattern = glob_from(reading->top.home, written);
    __attribute__((cleanup(globfree))) glob_t found = {0};
    if (glob(pattern, 0, stops_glob, &found) == GLOB_ABORTED)
        return refuse_include(reading, "cannot list the files of %s: %s", path, strerror(errno));
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!include_file(reading, found.gl_pathv[i], true))
            return false;
    return true;
}

static bool load_includes(const struct reading *reading)
{
    AUTO_STRINGS struct strings patterns =
        list_items(json_object_get(reading->top.values, "include"));
    EACH_STRING (pattern, &patterns)
        if (!include_pattern(reading, pattern))
            return false;
    return true;
}

static bool load_apps(const struct reading *reading)
{
    for (size_t i = 0; i < document_app_count(reading->document); i++) {
        AUTO_LAYER struct layer app = {.outer = &reading->defaults};
        if (!document_app(reading->document, i, &app, reading->error) ||
            !roster_add(reading->roster, &app, reading->error))
            return false;
    }
    return true;
}

static bool check_top(const struct reading *reading, struct fault *fault)
{
    AUTO_JSON json_t *values = flatten(top_keys, reading->top.values, true, fault);
    if (!values)
        return false;
    EACH_KEY (key, top_keys)
        if (reading->depth && key->offset != NO_FIELD && json_object_get(values, key->name))
            return REFUSE(fault, key->name, "%s belongs in the main file, not in an included one",
                          key->name);
    struct config trial = {0};
    struct config *config = reading->depth ? &trial : reading->roster->config;
    AUTO_FREE char *reason = NULL;
    bool good = decode(top_keys, values, config, fault) &&
                (!config->control_group ||
                 group_find(config->control_group, &config->control_gid, &reason) ||
                 REFUSE(fault, "control_group", "control_group: %s", reason));
    free(trial.log_level);
    free(trial.control_group);
    return good;
}

static bool load_document(struct reading *reading)
{
    AUTO_FAULT struct fault fault = {0};
    if (!document_top(reading->document, &reading->top, reading->error) ||
        !document_defaults(reading->document, &reading->defaults, reading->error))
        return false;
    if (!check_top(reading, &fault))
        return layer_blame(&reading->top, &fault, reading->error);
    if (!layer_prepare(&reading->defaults, true, &fault))
        return layer_blame(&reading->defaults, &fault, reading->error);
    if (document_includes_first(reading->document))
        return load_includes(reading) && load_apps(reading);
    return load_apps(reading) && load_includes(reading);
}

static bool load_file(struct roster *roster, const char *path, const struct reading *includer,
                      char **error)
{
    struct reading reading = {
        .roster = roster,
        .document = document_open(roster_note_file(roster, path), error),
        .defaults.outer = includer ? &includer->defaults : NULL,
        .depth = includer ? includer->depth + 1 : 0,
        .error = error,
    };
    if (!reading.document)
        return false;
    bool loaded = load_document(&reading);
    layer_free(&reading.top);
    layer_free(&reading.defaults);
    document_close(reading.document);
    return loaded;
}

static bool load_procfile(struct roster *roster, const char *path, char **error)
{
    AUTO_JSON json_t *entries = procfile_read(path, error);
    AUTO_FREE char *home = path_directory(path);
    const char *file = roster_note_file(roster, path);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        AUTO_LAYER struct layer app = {
            .values = json_incref(json_object_get(entry, "app")),
            .file = file,
            .line = (unsigned)integer_member(entry, "line"),
            .home = home,
        };
        if (!roster_add(roster, &app, error))
            return false;
    }
    return entries != NULL;
}

static bool load_lone_app(struct roster *roster, const json_t *origin, char **error)
{
    AUTO_FREE char *home = json_bytes_value(json_object_get(origin, "home"));
    AUTO_LAYER struct layer app = {
        .values = json_incref(json_object_get(origin, "app")),
        .home = home,
    };
    if (!home || !json_is_object(app.values))
        return FAIL(error, "there is neither a config file nor an app to run");
    return roster_add(roster, &app, error);
}

static bool load_origin(struct roster *roster, const json_t *origin, char **error)
{
    AUTO_FAULT struct fault fault = {0};
    roster->config->control_gid = (gid_t)-1;
    if (!decode(top_keys, NULL, roster->config, &fault))
        return FAIL(error, "%s", fault.message);
    AUTO_FREE char *file = json_bytes_value(json_object_get(origin, "file"));
    if (!file)
        return load_lone_app(roster, origin, error);
    if (names_procfile(file))
        return load_procfile(roster, file, error);
    struct stat status;
    if (stat(file, &status) == 0) {
        /* That is what a failed or unfinished save leaves, and applying it would stop every app. */
        if (S_ISREG(status.st_mode) && !status.st_size)
            return FAIL(error, "%s is empty; for no apps, write apps = ();", file);
        is_new_file(roster, &status);
    }
    return load_file(roster, file, NULL, error);
}

struct config *config_load(const json_t *origin, char **error)
{
    struct roster roster = roster_begin(flag_member(origin, "dev"));
    AUTO_FREE char *reason = NULL;
    bool loaded = load_origin(&roster, origin, &reason) && roster_relate(&roster, &reason);
    struct config *config = loaded ? take_pointer(&roster.config) : NULL;
    roster_end(&roster);
    /* Reading takes several times the memory that is kept, in the middle of the heap. */
    malloc_trim(0);
    if (!loaded) {
        AUTO_BUFFER struct buffer printable = {0};
        add_printable(&printable, reason, strlen(reason), false);
        set_error(error, "%s", printable.bytes);
    }
    return config;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    for (size_t i = 0; i < config->app_count; i++)
        settings_drop(config->apps[i]);
    free(config->apps);
    strings_free(&config->files);
    free(config->log_level);
    free(config->control_group);
    free(config);
}

/* Reads a config's files, in the order written. */
#include "supervisor/config/config.h"

#include <glob.h>
#include <malloc.h>

#include "base/accounts.h"
#include "base/text.h"
#include "fs/file.h"
#include "supervisor/config/internal.h"
#include "supervisor/config/procfile.h"

enum {
    DEEPEST_INCLUDE = 16
};

/* One file, while it and those that it includes are read. */
struct config_file {
    struct config_loader *loader;
    const struct config_document *document;
    struct key_block top, defaults;
    unsigned depth;
    char **error;
};

static bool load_file(struct config_loader *loader, const char *path,
                      const struct config_file *includer, char **error);

/* A file counts once, so that a glob may match the file that holds it. */
static bool is_new_file(struct config_loader *loader, const struct stat *status)
{
    AUTO_FREE char *identity =
        format("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    return loader_first_sight(loader, "file", identity);
}

PRINTF(2, 3) static bool refuse_include(const struct config_file *file, const char *text, ...)
{
    AUTO_MISTAKE struct config_mistake mistake = {copy_string("include"), FORMAT_REST(text)};
    return block_blame(&file->top, &mistake, file->error);
}

static bool include_file(const struct config_file *file, const char *path, bool matched)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return refuse_include(file, "cannot include %s: %m", path);
    if (S_ISDIR(status.st_mode))
        return matched ||
               refuse_include(file, "%s is a directory; include \"%s/*.conf\"", path, path);
    if (!S_ISREG(status.st_mode))
        return refuse_include(file, "cannot include %s: it is not a regular file", path);
    if (file->depth == DEEPEST_INCLUDE)
        return refuse_include(file, "includes nest at most %d deep", DEEPEST_INCLUDE);
    return !is_new_file(file->loader, &status) || load_file(file->loader, path, file, file->error);
}

/* A directory that cannot be read would make its apps look removed. */
static int stops_glob(const char *path, int cause)
{
    (void)path;
    return cause != ENOENT && cause != ENOTDIR;
}

static bool include_pattern(const struct config_file *file, const char *written)
{
    AUTO_FREE char *path = path_from(file->top.home, written);
    loader_note_file(file->loader, path);
    if (!strpbrk(written, "*?["))
        return include_file(file, path, false);

    AUTO_FREE char *pattern = glob_from(file->top.home, written);
    __attribute__((cleanup(globfree))) glob_t found = {0};
    if (glob(pattern, 0, stops_glob, &found) == GLOB_ABORTED)
        return refuse_include(file, "cannot list the files of %s: %m", path);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (!include_file(file, found.gl_pathv[i], true))
            return false;
    return true;
}

static bool load_includes(const struct config_file *file)
{
    AUTO_STRINGS struct strings patterns = list_items(json_object_get(file->top.values, "include"));
    EACH_STRING (pattern, &patterns)
        if (!include_pattern(file, pattern))
            return false;
    return true;
}

static bool load_apps(const struct config_file *file, const config_setting_t *apps)
{
    for (unsigned i = 0; apps && i < (unsigned)config_setting_length(apps); i++) {
        AUTO_BLOCK struct key_block app = {.outer = &file->defaults};
        if (!document_block(file->document, config_setting_get_elem(apps, i), &app, file->error) ||
            !loader_add_app(file->loader, &app, file->error))
            return false;
    }
    return true;
}

static bool check_top(const struct config_file *file, struct config_mistake *mistake)
{
    AUTO_JSON json_t *values = flatten(top_keys, file->top.values, true, mistake);
    if (!values)
        return false;
    EACH_KEY (key, top_keys)
        if (file->depth && key->offset != NO_FIELD && json_object_get(values, key->name))
            return REFUSE(mistake, key->name, "%s belongs in the main file, not in an included one",
                          key->name);
    struct config trial = {0};
    struct config *config = file->depth ? &trial : file->loader->config;
    AUTO_FREE char *reason = NULL;
    bool good = decode(top_keys, values, config, mistake) &&
                (!config->control_group ||
                 group_find(config->control_group, &config->control_gid, &reason) ||
                 REFUSE(mistake, "control_group", "control_group: %s", reason));
    free(trial.log_level);
    free(trial.control_group);
    return good;
}

static bool load_document(struct config_file *file)
{
    AUTO_MISTAKE struct config_mistake mistake = {0};
    const config_t *tree = &file->document->tree;
    if (!document_block(file->document, config_root_setting(tree), &file->top, file->error) ||
        !document_block(file->document, config_lookup(tree, "defaults"), &file->defaults,
                        file->error))
        return false;
    if (!check_top(file, &mistake))
        return block_blame(&file->top, &mistake, file->error);
    if (!block_prepare(&file->defaults, true, &mistake))
        return block_blame(&file->defaults, &mistake, file->error);
    const config_setting_t *apps = config_lookup(tree, "apps");
    const config_setting_t *include = config_lookup(tree, "include");
    if (include && apps && config_setting_index(include) < config_setting_index(apps))
        return load_includes(file) && load_apps(file, apps);
    return load_apps(file, apps) && load_includes(file);
}

static bool load_file(struct config_loader *loader, const char *path,
                      const struct config_file *includer, char **error)
{
    loader_note_file(loader, path);
    AUTO_DOCUMENT struct config_document document;
    struct config_file file = {
        .loader = loader,
        .document = &document,
        .defaults.outer = includer ? &includer->defaults : NULL,
        .depth = includer ? includer->depth + 1 : 0,
        .error = error,
    };
    bool loaded = document_open(&document, path, path, error) && load_document(&file);
    block_free(&file.top);
    block_free(&file.defaults);
    return loaded;
}

static bool load_procfile(struct config_loader *loader, const char *path, char **error)
{
    AUTO_JSON json_t *lines = json_array();
    AUTO_JSON json_t *apps = procfile_read(path, lines, error);
    AUTO_FREE char *home = path_directory(path);
    loader_note_file(loader, path);
    for (size_t i = 0; i < json_array_size(apps); i++) {
        AUTO_BLOCK struct key_block app = {
            .values = json_incref(json_array_get(apps, i)),
            .file = path,
            .line = (unsigned)json_integer_value(json_array_get(lines, i)),
            .home = home,
        };
        if (!loader_add_app(loader, &app, error))
            return false;
    }
    return apps != NULL;
}

static bool load_lone_app(struct config_loader *loader, const json_t *target, char **error)
{
    AUTO_FREE char *home = json_bytes_value(json_object_get(target, "home"));
    AUTO_BLOCK struct key_block app = {
        .values = json_incref(json_object_get(target, "app")),
        .home = home,
    };
    if (!home || !json_is_object(app.values))
        return FAIL(error, "there is neither a config file nor an app to run");
    return loader_add_app(loader, &app, error);
}

static bool load_target(struct config_loader *loader, const json_t *target, char **error)
{
    AUTO_MISTAKE struct config_mistake mistake = {0};
    if (!decode(top_keys, NULL, loader->config, &mistake))
        return FAIL(error, "%s", mistake.message);
    AUTO_FREE char *file = json_bytes_value(json_object_get(target, "file"));
    if (!file)
        return load_lone_app(loader, target, error);
    if (names_procfile(file))
        return load_procfile(loader, file, error);
    struct stat status;
    if (stat(file, &status) == 0) {
        /* That is what a failed or unfinished save leaves, and applying it would stop every app. */
        if (S_ISREG(status.st_mode) && !status.st_size)
            return FAIL(error, "%s is empty; for no apps, write apps = ();", file);
        is_new_file(loader, &status);
    }
    return load_file(loader, file, NULL, error);
}

struct config *config_load(const json_t *target, char **error)
{
    struct config *config = NEW(struct config);
    config->control_gid = (gid_t)-1;
    struct config_loader loader = {.config = config,
                                   .dev = flag_member(target, "dev"),
                                   .names = json_object(),
                                   .addresses = json_object(),
                                   .seen = json_object()};
    AUTO_FREE char *reason = NULL;
    bool loaded = load_target(&loader, target, &reason) && check_relations(&loader, &reason);
    strings_free(&loader.positions);
    json_decref(loader.names);
    json_decref(loader.addresses);
    json_decref(loader.seen);
    if (!loaded) {
        config_free(take_pointer(&config));
        AUTO_BUFFER struct buffer printable = {0};
        add_printable(&printable, reason, strlen(reason), false);
        set_error(error, "%s", printable.bytes);
    }
    /* Reading takes several times the memory that is kept, in the middle of the heap. */
    malloc_trim(0);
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

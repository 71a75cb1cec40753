/* An app's flat values, and the `text` of its settings, which is those values as JSON.
 *
 * The text lies in state directories, so it must parse in every later molt: a key may be added,
 * but none may change its meaning or stop accepting a value. */
#include "fs/file.h"
#include "supervisor/config/internal.h"

static void find_lone_source(struct settings *settings)
{
    settings->lone = settings->module && !settings->source && !settings->follows;
    if (!settings->lone)
        return;
    settings->source = path_directory(settings->module);
    replace_string(&settings->module, path_name(settings->module));
}

static void add_file_variables(struct settings *settings, const json_t *values)
{
    struct strings all = json_to_strings(json_object_get(values, STORED_VARIABLES));
    EACH_STRING (variable, &settings->env)
        strings_add(&all, variable);
    strings_free(&settings->env);
    settings->env = all;
}

/* The defaults that depend on other keys. */
static void complete(struct settings *settings, const json_t *values)
{
    bool listens = settings->listen.count > 0;
    if (settings->module) {
        settings->sockets = SOCKETS_INHERIT;
        settings->methods = true;
    }
    if (!json_object_get(values, "umask"))
        settings->umask = -1;
    if (!json_object_get(values, "swap"))
        settings->swap = listens ? SWAP_OVERLAP : SWAP_REPLACE;
    if (!json_object_get(values, "ready") && !settings->module && !listens)
        settings->ready_after = settings->dev ? 1 : SECOND;
    if (settings->backoff.min > settings->backoff.max) {
        if (!json_object_get(values, "backoff.min"))
            settings->backoff.min = settings->backoff.max;
        else if (!json_object_get(values, "backoff.max"))
            settings->backoff.max = settings->backoff.min;
    }
}

static void adapt_to_dev(struct settings *settings)
{
    settings->shadow_copy = false;
    settings->settle = 0;
    settings->swap = SWAP_REPLACE;
    settings->probation = 0;
    settings->drain = 0;
}

static bool check_identity(const struct settings *settings, struct config_mistake *mistake)
{
    if (!settings->name)
        return REFUSE(mistake, NULL, "an app needs a name");
    if (settings->module && settings->command.count)
        return REFUSE(mistake, "command", "an app has a module or a command, not both");
    if (!settings->module && !settings->command.count)
        return REFUSE(mistake, "command", "an app needs a module or a command");
    return true;
}

struct settings *settings_from_values(const json_t *values, struct config_mistake *mistake)
{
    struct settings *settings = settings_retain(NEW(struct settings));
    if (!decode(app_keys, values, settings, mistake) || !check_identity(settings, mistake)) {
        settings_drop(settings);
        return NULL;
    }
    settings->text = json_dumps(values, JSON_COMPACT | JSON_SORT_KEYS);
    settings->home = json_bytes_value(json_object_get(values, STORED_HOME));
    settings->dev = flag_member(values, STORED_DEV);
    find_lone_source(settings);
    add_file_variables(settings, values);
    complete(settings, values);
    if (settings->dev)
        adapt_to_dev(settings);
    return settings;
}

json_t *settings_values(const struct settings *settings)
{
    return json_loads(settings->text, 0, NULL);
}

bool read_env_files(json_t *values, struct config_mistake *mistake)
{
    AUTO_STRINGS struct strings files = list_items(json_object_get(values, "env_file"));
    AUTO_STRINGS struct strings variables = {0};
    AUTO_FREE char *reason = NULL;
    EACH_STRING (file, &files)
        if (!dotenv_read(file, &variables, &reason))
            return REFUSE(mistake, "env_file", "env_file: %s", reason);
    if (files.count)
        json_object_set_new(values, STORED_VARIABLES, json_from_strings(&variables));
    return true;
}

struct settings *settings_parse(const char *text, char **error)
{
    AUTO_JSON json_t *stored = json_loads(text, 0, NULL);
    if (!json_is_object(stored)) {
        set_error(error, "stored settings are not a JSON object");
        return NULL;
    }
    AUTO_MISTAKE struct config_mistake mistake = {0};
    AUTO_JSON json_t *values = flatten(app_keys, stored, false, &mistake);
    struct settings *settings = values ? settings_from_values(values, &mistake) : NULL;
    if (!settings)
        set_error(error, "stored settings: %s", mistake.message);
    return settings;
}

struct settings *settings_refresh(const struct settings *settings, char **error)
{
    AUTO_MISTAKE struct config_mistake mistake = {0};
    AUTO_JSON json_t *values = settings_values(settings);
    struct settings *fresh =
        read_env_files(values, &mistake) ? settings_from_values(values, &mistake) : NULL;
    if (!fresh)
        set_error(error, "%s", mistake.message);
    return fresh;
}

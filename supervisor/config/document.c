#include "supervisor/config/document.h"

#include <libconfig.h>

#include "fs/file.h"
#include "supervisor/config/saved.h"
#include "supervisor/config/syntax.h"

struct document {
    config_t tree;
    const char *path;
    char *home;
    const config_setting_t *apps, *defaults;
};

static size_t length_of(const config_setting_t *setting)
{
    return setting ? (size_t)config_setting_length(setting) : 0;
}

static const config_setting_t *child_of(const config_setting_t *setting, size_t index)
{
    return config_setting_get_elem(setting, (unsigned)index);
}

static bool misshapen(const struct document *document, const config_setting_t *setting,
                      const char *message, char **error)
{
    return FAIL(error, "%s:%u: %s", document->path, config_setting_source_line(setting), message);
}

/* NULL where `make_string` refuses a string. */
static json_t *convert(const config_setting_t *setting, json_t *(*make_string)(const char *))
{
    if (config_setting_type(setting) == CONFIG_TYPE_STRING)
        return make_string(config_setting_get_string(setting));
    if (config_setting_type(setting) == CONFIG_TYPE_BOOL)
        return json_boolean(config_setting_get_bool(setting));
    if (config_setting_type(setting) == CONFIG_TYPE_FLOAT)
        return json_real(config_setting_get_float(setting));
    if (config_setting_is_number(setting))
        return json_integer(config_setting_get_int64(setting));

    bool group = config_setting_is_group(setting);
    AUTO_JSON json_t *whole = group ? json_object() : json_array();
    for (size_t i = 0; i < length_of(setting); i++) {
        const config_setting_t *child = child_of(setting, i);
        json_t *value = convert(child, make_string);
        if (group ? json_object_set_new(whole, config_setting_name(child), value)
                  : json_array_append_new(whole, value))
            return NULL;
    }
    return take_pointer(&whole);
}

static void note_lines(json_t *lines, const config_setting_t *setting)
{
    const char *name = config_setting_name(setting);
    json_object_set_new(lines, name, json_integer(config_setting_source_line(setting)));
    for (size_t i = 0; config_setting_is_group(setting) && i < length_of(setting); i++) {
        const config_setting_t *member = child_of(setting, i);
        AUTO_FREE char *key = format("%s.%s", name, config_setting_name(member));
        json_object_set_new(lines, key, json_integer(config_setting_source_line(member)));
    }
}

static bool make_layer(const struct document *document, const config_setting_t *group,
                       struct layer *layer, char **error)
{
    layer->values = json_object();
    layer->lines = json_object();
    layer->file = document->path;
    layer->line = group ? config_setting_source_line(group) : 1;
    layer->home = document->home;
    for (size_t i = 0; i < length_of(group); i++) {
        const config_setting_t *member = child_of(group, i);
        if (member == document->apps || member == document->defaults)
            continue;
        const char *name = config_setting_name(member);
        json_t *value = convert(member, same_string(name, "data") ? json_string : json_bytes);
        if (!value)
            return misshapen(document, member, "data becomes JSON, so it must be UTF-8", error);
        json_object_set_new(layer->values, name, value);
        note_lines(layer->lines, member);
    }
    return true;
}

static bool parse(struct document *document, const char *path, char **error)
{
    AUTO_FREE char *text = read_saved_text(path, document->path, error);
    if (!text || !syntax_check(document->path, text, error))
        return false;
    config_t *tree = &document->tree;
    if (!config_read_string(tree, text))
        return FAIL(error, "%s:%d: %s", document->path, config_error_line(tree),
                    config_error_text(tree));
    document->apps = config_lookup(tree, "apps");
    document->defaults = config_lookup(tree, "defaults");
    if (document->apps && !config_setting_is_list(document->apps))
        return misshapen(document, document->apps,
                         "apps must be a list of groups: apps = ( { name = \"web\"; ... } );",
                         error);
    if (document->defaults && !config_setting_is_group(document->defaults))
        return misshapen(document, document->defaults,
                         "defaults must be a group: defaults = { ... };", error);
    return true;
}

struct document *document_open(const char *path, char **error)
{
    return document_open_as(path, path, error);
}

struct document *document_open_as(const char *path, const char *name, char **error)
{
    struct document *document = NEW(struct document);
    config_init(&document->tree);
    document->path = name;
    document->home = path_directory(name);
    if (parse(document, path, error))
        return document;
    document_close(document);
    return NULL;
}

void document_close(struct document *document)
{
    config_destroy(&document->tree);
    free(document->home);
    free(document);
}

bool document_top(const struct document *document, struct layer *layer, char **error)
{
    return make_layer(document, config_root_setting(&document->tree), layer, error);
}

bool document_whole(const struct document *document, struct layer *layer, char **error)
{
    const struct document plain = {.path = document->path, .home = document->home};
    return make_layer(&plain, config_root_setting(&document->tree), layer, error);
}

bool document_defaults(const struct document *document, struct layer *layer, char **error)
{
    return make_layer(document, document->defaults, layer, error);
}

size_t document_app_count(const struct document *document)
{
    return length_of(document->apps);
}

bool document_app(const struct document *document, size_t index, struct layer *layer, char **error)
{
    const config_setting_t *app = child_of(document->apps, index);
    if (!config_setting_is_group(app))
        return misshapen(document, app, "each of apps must be a group: { name = \"web\"; ... }",
                         error);
    return make_layer(document, app, layer, error);
}

bool document_includes_first(const struct document *document)
{
    const config_setting_t *include = config_lookup(&document->tree, "include");
    return include && document->apps &&
           config_setting_index(include) < config_setting_index(document->apps);
}

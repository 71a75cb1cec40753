/* A config file, read by libconfig and handed out as blocks of keys. */
#include "fs/file.h"
#include "supervisor/config/internal.h"
#include "supervisor/config/text_file.h"

static size_t length_of(const config_setting_t *setting)
{
    return setting ? (size_t)config_setting_length(setting) : 0;
}

static const config_setting_t *child_of(const config_setting_t *setting, size_t index)
{
    return config_setting_get_elem(setting, (unsigned)index);
}

static bool misshapen(const struct config_document *document, const config_setting_t *setting,
                      const char *message, char **error)
{
    return FAIL(error, "%s:%u: %s", document->name, config_setting_source_line(setting), message);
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

bool document_block(const struct config_document *document, const config_setting_t *group,
                    struct key_block *block, char **error)
{
    if (group && !config_setting_is_group(group))
        return misshapen(document, group, "each of apps must be a group: { name = \"web\"; ... }",
                         error);
    block->values = json_object();
    block->lines = json_object();
    block->file = document->name;
    block->line = group ? config_setting_source_line(group) : 1;
    block->home = document->home;
    for (size_t i = 0; i < length_of(group); i++) {
        const config_setting_t *member = child_of(group, i);
        const char *name = config_setting_name(member);
        bool own_blocks = config_setting_is_root(group) &&
                          (same_string(name, "apps") || same_string(name, "defaults"));
        json_t *value = own_blocks
                            ? json_null()
                            : convert(member, same_string(name, "data") ? json_string : json_bytes);
        if (!value)
            return misshapen(document, member, "data becomes JSON, so it must be UTF-8", error);
        json_object_set_new(block->values, name, value);
        note_lines(block->lines, member);
    }
    return true;
}

bool document_open(struct config_document *document, const char *path, const char *name,
                   char **error)
{
    *document = (struct config_document){.name = name, .home = path_directory(name)};
    config_t *tree = &document->tree;
    config_init(tree);
    AUTO_FREE char *text = read_text_file(path, name, error);
    if (!text || !syntax_check(name, text, error))
        return false;
    if (!config_read_string(tree, text))
        return FAIL(error, "%s:%d: %s", name, config_error_line(tree), config_error_text(tree));
    const config_setting_t *apps = config_lookup(tree, "apps");
    const config_setting_t *defaults = config_lookup(tree, "defaults");
    if (apps && !config_setting_is_list(apps))
        return misshapen(document, apps,
                         "apps must be a list of groups: apps = ( { name = \"web\"; ... } );",
                         error);
    if (defaults && !config_setting_is_group(defaults))
        return misshapen(document, defaults, "defaults must be a group: defaults = { ... };",
                         error);
    return true;
}

void document_close(struct config_document *document)
{
    config_destroy(&document->tree);
    free(document->home);
}

#include "supervisor/import/import.h"

#include "base/text.h"
#include "supervisor/config/config.h"
#include "supervisor/config/procfile.h"
#include "supervisor/config/shell.h"
#include "supervisor/import/internal.h"

enum {
    WIDTH = 100
};

static void add_quoted(struct buffer *out, const char *text)
{
    AUTO_BUFFER struct buffer escaped = {0};
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buffer_format(&escaped, "\\%c", *text);
        else if (*text == '\n' || *text == '\033')
            buffer_add_string(&escaped, *text == '\n' ? "\\n" : "\\x1b");
        else
            buffer_add(&escaped, text, 1);
    }
    buffer_add_string(out, "\"");
    /* Its \xNN is libconfig's too. */
    add_printable(out, escaped.bytes ? escaped.bytes : "", escaped.length, false);
    buffer_add_string(out, "\"");
}

static void add_value(struct buffer *out, json_t *value);

static void add_list(struct buffer *out, json_t *list, const char *separator)
{
    buffer_add_string(out, "[");
    for (size_t i = 0; i < json_array_size(list); i++) {
        buffer_add_string(out, i ? separator : "");
        add_value(out, json_array_get(list, i));
    }
    buffer_add_string(out, "]");
}

static void add_group(struct buffer *out, json_t *group)
{
    buffer_add_string(out, "{ ");
    const char *key;
    json_t *member;
    json_object_foreach (group, key, member) {
        buffer_format(out, "%s = ", key);
        add_value(out, member);
        buffer_add_string(out, "; ");
    }
    buffer_add_string(out, "}");
}

static void add_value(struct buffer *out, json_t *value)
{
    AUTO_FREE char *text = json_bytes_value(value);
    if (text)
        add_quoted(out, text);
    else if (json_is_array(value))
        add_list(out, value, ", ");
    else if (json_is_object(value))
        add_group(out, value);
    else
        buffer_add_string(out, text = json_line(value));
}

/* A list that is too long for a line gets one for each item. */
static void add_setting(struct buffer *out, const char *indent, const char *key, json_t *value)
{
    size_t start = out->length;
    buffer_format(out, "%s%s = ", indent, key);
    size_t before = out->length;
    add_value(out, value);
    if (json_is_array(value) && out->length - start >= WIDTH) {
        AUTO_FREE char *separator = format(",\n%*s", (int)(before - start) + 1, "");
        out->length = before;
        add_list(out, value, separator);
    }
    buffer_add_string(out, ";\n");
}

static void add_apps(struct buffer *out, json_t *apps)
{
    buffer_add_string(out, "apps = (\n");
    for (size_t i = 0; i < json_array_size(apps); i++) {
        buffer_add_string(out, "  {\n");
        const char *key;
        json_t *value;
        json_object_foreach (json_array_get(apps, i), key, value)
            add_setting(out, "    ", key, value);
        buffer_add_string(out, i + 1 < json_array_size(apps) ? "  },\n" : "  }\n");
    }
    buffer_add_string(out, ");\n");
}

/* For people to read and edit. The text holds no control character but newlines. */
static char *print_config(json_t *config)
{
    struct buffer out = {0};
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value)
        if (!same_string(key, "apps"))
            add_setting(&out, "", key, value);
    buffer_add_string(&out, out.length ? "\n" : "");
    add_apps(&out, json_object_get(config, "apps"));
    return buffer_take(&out);
}

static json_t *convert_procfile(const char *path, char **error)
{
    /* What `molt run` would refuse makes no good config either. */
    AUTO_JSON json_t *target = json_pack("{so}", "file", json_bytes(path));
    struct config *checked = config_load(target, error);
    json_t *apps = checked ? procfile_read(path, NULL, error) : NULL;
    config_free(checked);
    /* A config starts a program's path at itself, and the imported one may be saved anywhere. */
    for (size_t i = 0; i < json_array_size(apps); i++) {
        json_t *app = json_array_get(apps, i);
        AUTO_FREE char *command = json_bytes_value(json_object_get(app, "command"));
        AUTO_FREE char *home = json_bytes_value(json_object_get(app, "workdir"));
        AUTO_FREE char *anchored = shell_anchor(command, home);
        json_object_set_new(app, "command", json_bytes(anchored));
    }
    return apps ? json_pack("{so}", "apps", apps) : NULL;
}

char *import_file(const char *path, json_t *notes, char **error)
{
    AUTO_JSON json_t *config = names_procfile(path) ? convert_procfile(path, error)
                                                    : convert_supervisord(path, notes, error);
    return config ? print_config(config) : NULL;
}

/* One group of keys as it was written: an app, a file's `defaults`, or a file's top level. */
#include "fs/file.h"
#include "supervisor/config/internal.h"
#include "supervisor/config/shell.h"

/* A member that was written in short, as in health = "/", has its group's line. */
static unsigned line_of(const struct key_block *block, const char *key)
{
    AUTO_FREE char *group = copy_bytes(key, strcspn(key, "."));
    json_int_t line = integer_member(block->lines, key);
    if (!line && json_object_get(block->values, key))
        line = integer_member(block->lines, group);
    return (unsigned)line;
}

bool block_blame(const struct key_block *block, const struct config_mistake *mistake, char **error)
{
    if (!block->file)
        return FAIL(error, "%s", mistake->message);
    const char *name = string_member(block->values, "name");
    AUTO_FREE char *message =
        name ? format("app \"%s\": %s", name, mistake->message) : copy_string(mistake->message);
    for (const struct key_block *at = block; at && mistake->key; at = at->outer) {
        unsigned line = line_of(at, mistake->key);
        if (line)
            return FAIL(error, "%s:%u: %s", at->file, line, message);
    }
    return FAIL(error, "%s:%u: %s", block->file, block->line, message);
}

void block_free(struct key_block *block)
{
    json_decref(take_pointer(&block->values));
    json_decref(take_pointer(&block->lines));
}

void mistake_free(struct config_mistake *mistake)
{
    free(mistake->key);
    free(mistake->message);
}

bool block_prepare(struct key_block *block, bool defaults, struct config_mistake *mistake)
{
    json_t *flat = flatten(app_keys, block->values, true, mistake);
    if (!flat)
        return false;
    json_decref(block->values);
    block->values = flat;
    EACH_KEY (key, app_keys)
        if (defaults && key->per_app && json_object_get(flat, key->name))
            return REFUSE(mistake, key->name, "%s belongs in an app, not in defaults", key->name);
    struct settings *trial = settings_retain(NEW(struct settings));
    bool good = decode(app_keys, flat, trial, mistake);
    settings_drop(trial);
    return good;
}

static bool any_block_has(const struct key_block *block, const char *name)
{
    return block && (json_object_get(block->values, name) || any_block_has(block->outer, name));
}

/* What decides where an app's `module`, commands and `workdir` start. */
struct path_bases {
    bool source;   /* it was given one, or follows an app */
    bool snapshot; /* that, or it is a lone module */
    bool workdir;
};

/* Puts what follows `prefix_length` bytes of the item under `home`. */
static void anchor_after(char **item, size_t prefix_length, const char *home)
{
    AUTO_FREE char *old = *item;
    AUTO_FREE char *path = path_from(home, old + prefix_length);
    *item = format("%.*s%s", (int)prefix_length, old, path);
}

static void anchor_command(struct strings *command, const char *home, bool workdir)
{
    char **items = command->items;
    if (strchr(items[0], '/'))
        anchor_after(&items[0], 0, home);
    if (!workdir && command->count == 3 && same_string(items[0], "/bin/sh") &&
        same_string(items[1], "-c")) {
        AUTO_FREE char *script = items[2];
        items[2] = shell_anchor(script, home);
    }
}

static void anchor_items(const struct key_type *type, struct strings *list, const char *home)
{
    for (size_t i = 0; i < list->count; i++) {
        char **item = &list->items[i];
        if (type == &type_path || type == &type_paths)
            anchor_after(item, 0, home);
        else if (type == &type_addresses && after_prefix(*item, "unix:"))
            anchor_after(item, strlen("unix:"), home);
        else if (type == &type_persisted && strchr(*item, '='))
            anchor_after(item, strcspn(*item, "=") + 1, home);
    }
}

/* The value in the one form that is stored: paths absolute, and a lone item as a list. */
static json_t *anchored(const struct config_key *key, json_t *value, const char *home,
                        struct path_bases bases)
{
    bool list = key->type->forms & FORM_LIST;
    if (key->type == &type_watch && json_is_array(value) && !json_array_size(value))
        return json_true();
    if ((!list && key->type != &type_path) || json_is_boolean(value))
        return json_incref(value);
    bool module = same_string(key->name, "module") || same_string(key->name, "manager");
    if (module ? bases.source : same_string(key->name, "workdir") && bases.snapshot)
        return json_incref(value);
    AUTO_STRINGS struct strings items = list_items(value);
    if (key->type == &type_command && items.count && !bases.source)
        anchor_command(&items, home, bases.workdir);
    anchor_items(key->type, &items, home);
    return list ? json_from_strings(&items) : json_bytes(items.items[0]);
}

static void drop_group(json_t *merged, const char *group)
{
    EACH_KEY (key, app_keys) {
        const char *rest = after_prefix(key->name, group);
        if (rest && *rest == '.')
            json_object_del(merged, key->name);
    }
}

static void merge_into(json_t *merged, const struct key_block *block, struct path_bases bases)
{
    if (block->outer)
        merge_into(merged, block->outer, bases);
    /* An app that names its own kind of check does not also get the default's. */
    for (size_t i = 0; count_checks(block->values) && i < COUNT(check_keys); i++)
        json_object_del(merged, check_keys[i]);
    const char *name;
    json_t *written;
    json_object_foreach (block->values, name, written) {
        const struct config_key *key = key_find(app_keys, name);
        AUTO_JSON json_t *value = anchored(key, written, block->home, bases);
        json_t *earlier = json_object_get(merged, name);
        if (key->type == &type_group)
            drop_group(merged, name);
        else if (key->type == &type_variables && earlier)
            json_array_extend(earlier, value);
        else if (json_is_array(value) && !json_array_size(value))
            json_object_del(merged, name);
        else
            json_object_set(merged, name, value);
    }
}

/* Makes the path under `key` relative to `source`, which is NULL for a leader's. */
static bool place_inside(json_t *values, const char *key, const char *source,
                         struct config_mistake *mistake)
{
    AUTO_FREE char *written = json_bytes_value(json_object_get(values, key));
    if (!written)
        return true;
    AUTO_FREE char *whole = path_from(source ? source : ".", written);
    const char *inner = source ? path_below(whole, source) : whole;
    AUTO_FREE char *framed = format("/%s/", inner ? inner : "");
    if (strstr(framed, "//") || strstr(framed, "/../"))
        return REFUSE(mistake, key, "%s \"%s\" must lie inside the source%s%s", key, written,
                      source ? " " : "", source ? source : "");
    return json_object_set_new(values, key, json_bytes(inner)) == 0;
}

static bool place_module(json_t *values, struct config_mistake *mistake)
{
    AUTO_FREE char *written = json_bytes_value(json_object_get(values, "module"));
    AUTO_FREE char *source = json_bytes_value(json_object_get(values, "source"));
    if (!written)
        return true;
    if (has_suffix(written, "/") || has_suffix(written, "/.."))
        return REFUSE(mistake, "module", "module must name a file, not the directory %s", written);
    if (!source && !json_object_get(values, "follows"))
        source = path_directory(written);
    else if (!place_inside(values, "module", source, mistake))
        return false;
    return place_inside(values, "manager", source, mistake);
}

json_t *block_merge(const struct key_block *app, bool dev, struct config_mistake *mistake)
{
    AUTO_JSON json_t *values = json_pack("{so}", STORED_HOME, json_bytes(app->home));
    bool module = any_block_has(app, "module");
    struct path_bases bases = {
        .source = any_block_has(app, "source") || any_block_has(app, "follows"),
        .workdir = any_block_has(app, "workdir"),
    };
    bases.snapshot = bases.source || module;
    merge_into(values, app, bases);
    if (dev)
        json_object_set(values, STORED_DEV, json_true());
    if (dev && !bases.snapshot)
        json_object_set_new(values, "source", json_bytes(app->home));
    if (!meet_needs(values, app->values, mistake) || !place_module(values, mistake))
        return NULL;
    return take_pointer(&values);
}

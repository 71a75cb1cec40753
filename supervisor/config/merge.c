#include "supervisor/config/merge.h"

#include <string.h>

#include "fs/file.h"
#include "supervisor/config/decode.h"
#include "supervisor/config/needs.h"
#include "supervisor/config/shell.h"
#include "supervisor/config/stored.h"

bool layer_prepare(struct layer *layer, bool defaults, struct fault *fault)
{
    json_t *flat = flatten(app_keys, layer->values, true, fault);
    if (!flat)
        return false;
    json_decref(layer->values);
    layer->values = flat;
    EACH_KEY (key, app_keys)
        if (defaults && key->per_app && json_object_get(flat, key->name))
            return REFUSE(fault, key->name, "%s belongs in an app, not in defaults", key->name);
    struct settings *trial = settings_hold(NEW(struct settings));
    bool good = decode(app_keys, flat, trial, fault);
    settings_drop(trial);
    return good;
}

static bool any_layer_has(const struct layer *layer, const char *name)
{
    return layer && (json_object_get(layer->values, name) || any_layer_has(layer->outer, name));
}

/* What decides where an app's `module`, commands and `workdir` start. */
struct footing {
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

static void anchor_items(const struct type *type, struct strings *list, const char *home)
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
static json_t *anchored(const struct key *key, json_t *value, const char *home,
                        struct footing footing)
{
    bool list = key->type->forms & FORM_LIST;
    if (key->type == &type_watch && json_is_array(value) && !json_array_size(value))
        return json_true();
    if ((!list && key->type != &type_path) || json_is_boolean(value))
        return json_incref(value);
    bool module = same_string(key->name, "module") || same_string(key->name, "manager");
    if (module ? footing.source : same_string(key->name, "workdir") && footing.snapshot)
        return json_incref(value);
    AUTO_STRINGS struct strings items = list_items(value);
    if (key->type == &type_command && items.count && !footing.source)
        anchor_command(&items, home, footing.workdir);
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

/* An app that names its own kind of check does not also get the default's. */
static void drop_other_checks(json_t *merged, const json_t *values)
{
    for (size_t i = 0; count_checks(values) && i < COUNT(check_keys); i++)
        json_object_del(merged, check_keys[i]);
}

static void merge_into(json_t *merged, const struct layer *layer, struct footing footing)
{
    if (layer->outer)
        merge_into(merged, layer->outer, footing);
    drop_other_checks(merged, layer->values);
    const char *name;
    json_t *written;
    json_object_foreach (layer->values, name, written) {
        const struct key *key = key_find(app_keys, name);
        AUTO_JSON json_t *value = anchored(key, written, layer->home, footing);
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
static bool place_inside(json_t *values, const char *key, const char *source, struct fault *fault)
{
    AUTO_FREE char *written = json_bytes_value(json_object_get(values, key));
    if (!written)
        return true;
    AUTO_FREE char *whole = path_from(source ? source : ".", written);
    const char *inner = source ? path_below(whole, source) : whole;
    AUTO_FREE char *framed = format("/%s/", inner ? inner : "");
    if (strstr(framed, "//") || strstr(framed, "/../"))
        return REFUSE(fault, key, "%s \"%s\" must lie inside the source%s%s", key, written,
                      source ? " " : "", source ? source : "");
    return json_object_set_new(values, key, json_bytes(inner)) == 0;
}

static bool place_module(json_t *values, struct fault *fault)
{
    AUTO_FREE char *written = json_bytes_value(json_object_get(values, "module"));
    AUTO_FREE char *source = json_bytes_value(json_object_get(values, "source"));
    if (!written)
        return true;
    if (has_suffix(written, "/") || has_suffix(written, "/.."))
        return REFUSE(fault, "module", "module must name a file, not the directory %s", written);
    if (!source && !json_object_get(values, "follows"))
        source = path_directory(written);
    else if (!place_inside(values, "module", source, fault))
        return false;
    return place_inside(values, "manager", source, fault);
}

json_t *layer_merge(const struct layer *app, bool dev, struct fault *fault)
{
    AUTO_JSON json_t *values = json_pack("{so}", STORED_HOME, json_bytes(app->home));
    bool module = any_layer_has(app, "module");
    struct footing footing = {
        .source = any_layer_has(app, "source") || any_layer_has(app, "follows"),
        .workdir = any_layer_has(app, "workdir"),
    };
    footing.snapshot = footing.source || module;
    merge_into(values, app, footing);
    if (dev)
        json_object_set(values, STORED_DEV, json_true());
    if (dev && !footing.snapshot)
        json_object_set_new(values, "source", json_bytes(app->home));
    if (!meet_needs(values, app->values, fault) || !place_module(values, fault))
        return NULL;
    return take_pointer(&values);
}

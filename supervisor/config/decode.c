/* From JSON to a struct, by a table of keys. */
#include "base/spelling.h"
#include "supervisor/config/internal.h"
#include "supervisor/config/shell.h"

static unsigned form_of(const json_t *value)
{
    const json_t *bytes = json_object_get(value, "bytes");
    if (json_is_string(value) || json_is_array(bytes))
        return FORM_STRING;
    if (json_is_integer(value))
        return FORM_INTEGER;
    if (json_is_boolean(value))
        return FORM_BOOLEAN;
    if (json_is_object(value))
        return FORM_GROUP;
    return json_is_array(value) ? FORM_LIST : 0;
}

static char *text_of(const json_t *value)
{
    return form_of(value) == FORM_STRING ? json_bytes_value(value) : json_line(value);
}

static size_t item_count(const json_t *value)
{
    return json_is_array(value) ? json_array_size(value) : value != NULL;
}

static const json_t *item_at(const json_t *value, size_t index)
{
    return json_is_array(value) ? json_array_get(value, index) : value;
}

struct strings list_items(const json_t *value)
{
    struct strings items = {0};
    for (size_t i = 0; i < item_count(value); i++)
        strings_push(&items, text_of(item_at(value, i)));
    return items;
}

static bool refuse_value(const struct config_key *key, const json_t *value,
                         struct config_mistake *mistake)
{
    AUTO_FREE char *text = text_of(value);
    const char *quote = form_of(value) == FORM_STRING ? "\"" : "";
    const char *shown = form_of(value) == FORM_GROUP  ? "a group"
                        : form_of(value) == FORM_LIST ? "a list"
                                                      : text;
    return REFUSE(mistake, key->name, "%s must be %s, not %s%s%s", key->name, key->type->expected,
                  quote, shown, quote);
}

/* The keys of supervisord and pm2. */
static const struct synonym familiar_keys[] = {
    {"directory", "workdir"},
    {"cwd", "workdir"},
    {"script", "command"},
    {"args", "command"},
    {"cmd", "command"},
    {"port", "listen"},
    {"numprocs", "instances"},
    {"startsecs", "ready"},
    {"startretries", "give_up"},
    {"max_restarts", "give_up"},
    {"stopwaitsecs", "stop_timeout"},
    {"kill_timeout", "stop_timeout"},
    {"priority", "after"},
    {"depends_on", "after"},
    {"ignore_watch", "exclude"},
    {"stdout_logfile", "log"},
    {"max_memory_restart", "recycle.memory"},
    {"cron_restart", "recycle.at"},
    {NULL, NULL},
};

static bool refuse_name(const struct config_key *table, const char *name,
                        struct config_mistake *mistake)
{
    if (table == top_keys && key_find(app_keys, name))
        return REFUSE(mistake, name, "\"%s\" belongs in an app or in defaults", name);
    if (table == app_keys && key_find(top_keys, name))
        return REFUSE(mistake, name, "\"%s\" belongs at the top level", name);
    const char *dot = strchr(name, '.');
    size_t group = dot ? (size_t)(dot + 1 - name) : 0;
    struct spelling spelling = {.wrong = name + group};
    EACH_KEY (key, table)
        if (strncmp(key->name, name, group) == 0 && !strchr(key->name + group, '.'))
            spelling_consider(&spelling, key->name + group);
    if (table == app_keys && !group)
        spelling_translate(&spelling, familiar_keys);
    AUTO_FREE char *hint = spelling_hint(&spelling);
    return REFUSE(mistake, name, "unknown key \"%s\"%s", name, hint);
}

struct flattening {
    const struct config_key *table;
    bool strict;
    json_t *flat;
    struct config_mistake *mistake;
};

static bool add_flat(const struct flattening *job, const char *name, json_t *value);

static bool add_group(const struct flattening *job, const struct config_key *key, json_t *value)
{
    if (json_is_false(value) && key->always_on)
        return REFUSE(job->mistake, key->name,
                      "%s cannot be turned off; it takes a group in braces", key->name);
    if (json_is_false(value))
        return json_object_set(job->flat, key->name, value) == 0;
    if (form_of(value) != FORM_GROUP)
        return key->shorthand ? add_flat(job, key->shorthand, value)
                              : refuse_value(key, value, job->mistake);
    const char *member;
    json_t *inner;
    json_object_foreach (value, member, inner) {
        AUTO_FREE char *name = format("%s.%s", key->name, member);
        if (!add_flat(job, name, inner))
            return false;
    }
    return true;
}

static bool add_command(const struct flattening *job, const char *name, const json_t *value)
{
    AUTO_FREE char *text = json_bytes_value(value);
    AUTO_FREE char *reason = NULL;
    AUTO_STRINGS struct strings arguments = {0};
    if (!shell_arguments(text, &arguments, &reason))
        return REFUSE(job->mistake, name, "%s: %s", name, reason);
    return json_object_set_new(job->flat, name, json_from_strings(&arguments)) == 0;
}

static bool add_flat(const struct flattening *job, const char *name, json_t *value)
{
    const struct config_key *key = key_find(job->table, name);
    if (!key && job->strict)
        return refuse_name(job->table, name, job->mistake);
    if (key && key->type == &type_group)
        return add_group(job, key, value);
    if (key && key->type == &type_command && form_of(value) == FORM_STRING)
        return add_command(job, name, value);
    return json_object_set(job->flat, name, value) == 0;
}

json_t *flatten(const struct config_key *table, json_t *written, bool strict,
                struct config_mistake *mistake)
{
    AUTO_JSON json_t *flat = json_object();
    struct flattening job = {table, strict, flat, mistake};
    const char *name;
    json_t *value;
    json_object_foreach (written, name, value) {
        if (add_flat(&job, name, value))
            continue;
        /* A short form's member has no line of its own. */
        if (!json_is_object(value))
            replace_string(&mistake->key, name);
        return NULL;
    }
    return take_pointer(&flat);
}

static bool decode_item(const struct config_key *key, const json_t *item, void *field,
                        struct config_mistake *mistake)
{
    bool data = key->type == &type_data && json_is_object(item);
    if (!data && !(form_of(item) & key->type->forms & ~(unsigned)FORM_LIST))
        return refuse_value(key, item, mistake);
    AUTO_FREE char *text = data ? json_dumps(item, JSON_COMPACT | JSON_SORT_KEYS) : text_of(item);
    AUTO_FREE char *reason = NULL;
    if (key->type->store(key, text, field, &reason))
        return true;
    return reason ? REFUSE(mistake, key->name, "%s: %s", key->name, reason)
                  : refuse_value(key, item, mistake);
}

static bool decode_value(const struct config_key *key, const json_t *value, void *field,
                         struct config_mistake *mistake)
{
    if (!(key->type->forms & FORM_LIST))
        return decode_item(key, value, field, mistake);
    if (key->most && item_count(value) > key->most)
        return REFUSE(mistake, key->name, "%s takes at most %u entries", key->name, key->most);
    for (size_t i = 0; i < item_count(value); i++)
        if (!decode_item(key, item_at(value, i), field, mistake))
            return false;
    return true;
}

static bool decode_key(const struct config_key *key, const json_t *value, char *target,
                       struct config_mistake *mistake)
{
    if (key->offset == NO_FIELD) {
        AUTO_STRINGS struct strings unused = {0};
        return !value || !(key->type->forms & FORM_LIST) ||
               decode_value(key, value, &unused, mistake);
    }
    if (value)
        return decode_value(key, value, target + key->offset, mistake);
    return !key->fallback ||
           key->type->store(key, key->fallback, target + key->offset, &mistake->message);
}

bool decode(const struct config_key *table, const json_t *values, void *target,
            struct config_mistake *mistake)
{
    EACH_KEY (key, table)
        if (!decode_key(key, json_object_get(values, key->name), target, mistake))
            return false;
    return true;
}

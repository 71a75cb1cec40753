/* Keys that make sense only together with others. */
#include "supervisor/config/internal.h"

const char *const check_keys[3] = {"health.http", "health.command", "health.method"};

static bool has(const json_t *values, const char *name)
{
    return json_object_get(values, name) != NULL;
}

size_t count_checks(const json_t *values)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT(check_keys); i++)
        count += has(values, check_keys[i]);
    return count;
}

/* What the app lacks, or NULL. */
static const char *lack(enum key_need need, const json_t *values)
{
    bool module = has(values, "module"), follows = has(values, "follows");
    bool source = module || has(values, "source");
    bool methods = module || flag_member(values, "methods");
    AUTO_STRINGS struct strings listen = list_items(json_object_get(values, "listen"));
    switch (need) {
    case NEEDS_NOTHING:
        break;
    case NEEDS_MODULE:
        return module ? NULL : "needs a module";
    case NEEDS_COMMAND:
        return module ? "is for commands" : NULL;
    case NEEDS_METHODS:
        return methods ? NULL : "needs a module, or methods = true";
    case NEEDS_NO_LEADER:
    case NEEDS_SOURCE:
        if (follows)
            return "cannot go with follows, which runs the other app's snapshot as it is";
        return source ? NULL : "needs a source";
    case NEEDS_SNAPSHOT:
        return source || follows ? NULL : "needs a source";
    case NEEDS_LISTEN:
        return listen.count ? NULL : "needs listen";
    case NEEDS_UNIX_SOCKET:
        return listens_on_a_path(&(struct settings){.listen = listen})
                   ? NULL
                   : "needs a \"unix:\" address in listen";
    case NEEDS_CALLERS:
        return listen.count || methods ? NULL : "needs listen or a module, to wake the app";
    case NEEDS_HTTP_CHECK:
        return has(values, "health.http") ? NULL : "needs health.http";
    case NEEDS_CHECK:
        return count_checks(values) ? NULL : "needs a check: http, command or method";
    case NEEDS_EVENT_COMMAND:
        return has(values, "on_event.command") ? NULL : "needs on_event.command";
    }
    return NULL;
}

bool meet_needs(json_t *values, const json_t *own, struct config_mistake *mistake)
{
    if (count_checks(values) > 1)
        return REFUSE(mistake, "health", "health takes only one of http, command and method");
    EACH_KEY (key, app_keys) {
        const json_t *value = json_object_get(values, key->name);
        bool on_demand =
            same_string(key->name, "start") && same_string(json_string_value(value), "on-demand");
        enum key_need need = on_demand ? NEEDS_CALLERS : key->need;
        const char *missing = value && need ? lack(need, values) : NULL;
        if (missing && has(own, key->name))
            return REFUSE(mistake, key->name, "%s%s %s", key->name,
                          on_demand ? " = \"on-demand\"" : "", missing);
        if (missing)
            json_object_del(values, key->name);
    }
    return true;
}

/* With a slash after each, a path sorts just before those below it. */
static void add_written_paths(struct strings *paths, const struct strings *entries, const char *end)
{
    EACH_STRING (entry, entries) {
        int length = (int)strcspn(entry, end);
        strings_push(paths, format("%.*s/", length - (entry[length - 1] == '/'), entry));
    }
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool check_overlap(const struct settings *settings, struct config_mistake *mistake)
{
    AUTO_STRINGS struct strings paths = {0};
    add_written_paths(&paths, &settings->persist, "=");
    add_written_paths(&paths, &settings->scratch, "");
    if (paths.count)
        qsort(paths.items, paths.count, sizeof(char *), compare_paths);
    for (size_t i = 1; i < paths.count; i++) {
        const char *outer = paths.items[i - 1], *inner = paths.items[i];
        if (after_prefix(inner, outer))
            return REFUSE(mistake, settings->scratch.count ? "scratch" : "persist",
                          "\"%.*s\" and \"%.*s\" overlap; persist and scratch take each path once",
                          (int)strlen(outer) - 1, outer, (int)strlen(inner) - 1, inner);
    }
    return true;
}

bool check_agreement(const struct settings *settings, const json_t *own,
                     struct config_mistake *mistake)
{
    if (settings->module && same_string(string_member(own, "sockets"), "bind"))
        return REFUSE(mistake, "sockets",
                      "sockets = \"bind\" is for commands; a module calls molt_listener");
    if (settings->sockets == SOCKETS_BIND && listens_on_a_path(settings))
        return REFUSE(mistake, "listen", "a \"unix:\" address needs sockets = \"inherit\"");
    if (settings->backoff.min > settings->backoff.max)
        return REFUSE(mistake, "backoff.min", "backoff.min is longer than backoff.max");
    if (has(own, "ready") && settings->ready_after >= settings->start_timeout)
        return REFUSE(mistake, "ready", "ready must be shorter than start_timeout, which is %s",
                      duration_label(settings->start_timeout).text);
    return check_overlap(settings, mistake);
}

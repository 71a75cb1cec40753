#include "supervisor/config/roster.h"

#include <arpa/inet.h>

#include "base/accounts.h"
#include "base/address.h"
#include "supervisor/config/decode.h"
#include "supervisor/config/merge.h"
#include "supervisor/config/needs.h"
#include "supervisor/config/stored.h"

struct roster roster_begin(bool dev)
{
    return (struct roster){
        .config = NEW(struct config),
        .dev = dev,
        .names = json_object(),
        .addresses = json_object(),
        .files = json_object(),
        .seen = json_object(),
    };
}

void roster_end(struct roster *roster)
{
    config_free(roster->config);
    free(roster->places);
    json_decref(roster->names);
    json_decref(roster->addresses);
    json_decref(roster->files);
    json_decref(roster->seen);
}

bool roster_first_sight(struct roster *roster, const char *kind, const char *name)
{
    AUTO_FREE char *entry = format("%s %s", kind, name);
    return !json_object_get(roster->seen, entry) &&
           json_object_set_nocheck(roster->seen, entry, json_true()) == 0;
}

const char *roster_note_file(struct roster *roster, const char *path)
{
    struct strings *files = &roster->config->files;
    if (!json_object_get(roster->files, path)) {
        json_object_set_new_nocheck(roster->files, path, json_integer((json_int_t)files->count));
        strings_add(files, path);
    }
    return files->items[integer_member(roster->files, path)];
}

static bool check_user(struct roster *roster, const char *user, struct fault *fault)
{
    AUTO_FREE char *reason = NULL;
    uid_t uid;
    return !user || !roster_first_sight(roster, "user", user) || user_find(user, &uid, &reason) ||
           REFUSE(fault, "user", "user: %s", reason);
}

bool roster_check_group(struct roster *roster, const char *key, const char *group,
                        struct fault *fault)
{
    AUTO_FREE char *reason = NULL;
    gid_t gid;
    return !group || !roster_first_sight(roster, "group", group) ||
           group_find(group, &gid, &reason) || REFUSE(fault, key, "%s: %s", key, reason);
}

/* An address as ever narrower scopes: a bare port is {port}, a wildcard {port, family}, and any
 * other {port, family, host}. Two addresses clash when one's scopes begin the other's. */
static struct strings scopes_of(const char *text)
{
    struct strings scopes = {0};
    struct address address;
    AUTO_FREE char *unused = NULL;
    if (!address_parse(text, &address, &unused) || address.path) {
        strings_add(&scopes, text);
        return scopes;
    }
    int family = address.inet.any.sa_family;
    char host[INET6_ADDRSTRLEN];
    if (family == AF_INET)
        inet_ntop(family, &address.inet.v4.sin_addr, host, sizeof(host));
    else
        inet_ntop(family, &address.inet.v6.sin6_addr, host, sizeof(host));
    strings_push(&scopes, format("%u", address.port));
    if (!address.bare)
        strings_push(&scopes, format("%u %d", address.port, family));
    if (!address.bare && !same_string(host, "0.0.0.0") && !same_string(host, "::"))
        strings_push(&scopes, format("%u %d %s", address.port, family, host));
    return scopes;
}

static bool claim_address(struct roster *roster, const char *address, struct fault *fault)
{
    AUTO_STRINGS struct strings scopes = scopes_of(address);
    AUTO_JSON json_t *app = json_integer((json_int_t)roster->config->app_count - 1);
    for (size_t i = 0; i < scopes.count; i++) {
        bool last = i + 1 == scopes.count;
        AUTO_FREE char *whole = format("all of %s", scopes.items[i]);
        const json_t *rival = json_object_get(roster->addresses, last ? scopes.items[i] : whole);
        if (rival)
            return REFUSE(fault, "listen", "listen: \"%s\" is already taken by app \"%s\"", address,
                          roster->config->apps[json_integer_value(rival)]->name);
        json_object_set_nocheck(roster->addresses, scopes.items[i], app);
        if (last)
            json_object_set_nocheck(roster->addresses, whole, app);
    }
    return true;
}

static bool enrol(struct roster *roster, struct settings *settings, const struct layer *app,
                  struct fault *fault)
{
    struct config *config = roster->config;
    size_t index = config->app_count++;
    config->apps = room_for_one_more(config->apps, index, sizeof(struct settings *));
    roster->places = room_for_one_more(roster->places, index, sizeof(struct place));
    config->apps[index] = settings;
    roster->places[index] = (struct place){app->file, app->line};

    if (index == MOST_APPS)
        return REFUSE(fault, NULL, "a config holds at most %d apps", MOST_APPS);
    const json_t *twin = json_object_get(roster->names, settings->name);
    if (twin) {
        const struct place *place = &roster->places[json_integer_value(twin)];
        return REFUSE(fault, "name", "the name is already used at %s:%u", place->file, place->line);
    }
    json_object_set_new(roster->names, settings->name, json_integer((json_int_t)index));
    EACH_STRING (address, &settings->listen)
        if (!claim_address(roster, address, fault))
            return false;
    return true;
}

static bool add(struct roster *roster, struct layer *app, struct fault *fault)
{
    if (!layer_prepare(app, false, fault))
        return false;
    AUTO_JSON json_t *values = layer_merge(app, roster->dev, fault);
    if (!values || !read_env_files(values, fault))
        return false;
    AUTO_STRINGS struct strings env_files = list_items(json_object_get(values, "env_file"));
    EACH_STRING (file, &env_files)
        roster_note_file(roster, file);
    struct settings *settings = settings_from_values(values, fault);
    return settings && enrol(roster, settings, app, fault) &&
           check_agreement(settings, app->values, fault) &&
           check_user(roster, settings->user, fault) &&
           roster_check_group(roster, "group", settings->group, fault) &&
           roster_check_group(roster, "socket_group", settings->socket_group, fault);
}

bool roster_add(struct roster *roster, struct layer *app, char **error)
{
    AUTO_FAULT struct fault fault = {0};
    return add(roster, app, &fault) || layer_blame(app, &fault, error);
}

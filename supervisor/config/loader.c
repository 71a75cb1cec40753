/* A config while it is being read, and the checks that span its apps. */
#include <arpa/inet.h>

#include "base/accounts.h"
#include "base/address.h"
#include "supervisor/config/internal.h"

bool loader_first_sight(struct config_loader *loader, const char *kind, const char *name)
{
    AUTO_FREE char *both = format("%s %s", kind, name);
    return !json_object_get(loader->seen, both) &&
           json_object_set_nocheck(loader->seen, both, json_true()) == 0;
}

void loader_note_file(struct config_loader *loader, const char *path)
{
    if (loader_first_sight(loader, "path", path))
        strings_add(&loader->config->files, path);
}

/* Under `key`, which is "user" or one that names a group. */
static bool check_account(struct config_loader *loader, const char *key, const char *name,
                          struct config_mistake *mistake)
{
    bool user = same_string(key, "user");
    AUTO_FREE char *reason = NULL;
    id_t id;
    return !name || !loader_first_sight(loader, user ? "user" : "group", name) ||
           (user ? user_find : group_find)(name, &id, &reason) ||
           REFUSE(mistake, key, "%s: %s", key, reason);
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

static bool claim_address(struct config_loader *loader, const char *address,
                          struct config_mistake *mistake)
{
    AUTO_STRINGS struct strings scopes = scopes_of(address);
    AUTO_JSON json_t *app = json_integer((json_int_t)loader->config->app_count - 1);
    for (size_t i = 0; i < scopes.count; i++) {
        bool last = i + 1 == scopes.count;
        AUTO_FREE char *whole = format("all of %s", scopes.items[i]);
        const json_t *owner = json_object_get(loader->addresses, last ? scopes.items[i] : whole);
        if (owner)
            return REFUSE(mistake, "listen", "listen: \"%s\" is already taken by app \"%s\"",
                          address, loader->config->apps[json_integer_value(owner)]->name);
        json_object_set_nocheck(loader->addresses, scopes.items[i], app);
        if (last)
            json_object_set_nocheck(loader->addresses, whole, app);
    }
    return true;
}

static bool list_app(struct config_loader *loader, struct settings *settings,
                     const struct key_block *app, struct config_mistake *mistake)
{
    struct config *config = loader->config;
    size_t index = config->app_count++;
    config->apps = room_for_one_more(config->apps, index, sizeof(struct settings *));
    config->apps[index] = settings;
    strings_push(&loader->positions,
                 app->file ? format("%s:%u", app->file, app->line) : copy_string(""));

    if (index == MOST_APPS)
        return REFUSE(mistake, NULL, "a config holds at most %d apps", MOST_APPS);
    const json_t *namesake = json_object_get(loader->names, settings->name);
    if (namesake)
        return REFUSE(mistake, "name", "the name is already used at %s",
                      loader->positions.items[json_integer_value(namesake)]);
    json_object_set_new(loader->names, settings->name, json_integer((json_int_t)index));
    EACH_STRING (address, &settings->listen)
        if (!claim_address(loader, address, mistake))
            return false;
    return true;
}

static bool check_and_add(struct config_loader *loader, struct key_block *app,
                          struct config_mistake *mistake)
{
    if (!block_prepare(app, false, mistake))
        return false;
    AUTO_JSON json_t *values = block_merge(app, loader->dev, mistake);
    if (!values || !read_env_files(values, mistake))
        return false;
    AUTO_STRINGS struct strings env_files = list_items(json_object_get(values, "env_file"));
    EACH_STRING (file, &env_files)
        loader_note_file(loader, file);
    struct settings *settings = settings_from_values(values, mistake);
    return settings && list_app(loader, settings, app, mistake) &&
           check_agreement(settings, app->values, mistake) &&
           check_account(loader, "user", settings->user, mistake) &&
           check_account(loader, "group", settings->group, mistake) &&
           check_account(loader, "socket_group", settings->socket_group, mistake);
}

bool loader_add_app(struct config_loader *loader, struct key_block *app, char **error)
{
    AUTO_MISTAKE struct config_mistake mistake = {0};
    return check_and_add(loader, app, &mistake) || block_blame(app, &mistake, error);
}

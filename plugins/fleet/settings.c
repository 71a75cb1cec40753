/* The fleet app's `data`, checked. docs/fleet.md says what each key means. */

#include "base/spelling.h"
#include "plugins/fleet/fleet.h"

#define SHORTEST_LEASE (2 * SECOND)

struct fleet_settings settings = {
    .automatic = true, .parallel = 2, .keep = 5, .lease = 10 * SECOND};

enum type {
    GROUP,
    TEXT,
    NAME,
    PATH,
    URL,
    PLACE,
    FLAG,
    NUMBER,
    DURATION,
};

static const char *const expected[] = {
    [GROUP] = "a group",
    [TEXT] = "a string",
    [NAME] = "a name, with no slash or space",
    [PATH] = "an absolute path",
    [URL] = "an http:// or https:// URL, with no password in it",
    [PLACE] = "an absolute path, or an http:// or https:// URL with no password in it",
    [FLAG] = "true or false",
    [NUMBER] = "a number from 1",
    [DURATION] = "a duration such as \"10s\"",
};

static const struct fleet_key {
    const char *name;
    void *slot;
    enum type type;
    bool list;
} keys[] = {
    {"etcd", NULL, GROUP, false},
    {"etcd.endpoints", &cluster.endpoints, URL, true},
    {"etcd.user", &cluster.access.user, TEXT, false},
    {"etcd.password_file", &cluster.access.password_file, PATH, false},
    {"etcd.ca", &cluster.access.ca, PATH, false},
    {"etcd.cert", &cluster.access.cert, PATH, false},
    {"etcd.key", &cluster.access.key, PATH, false},
    {"etcd.prefix", &cluster.prefix, TEXT, false},
    {"store", NULL, GROUP, false},
    {"store.url", &store.url, PLACE, false},
    {"store.user", &store.access.user, TEXT, false},
    {"store.password_file", &store.access.password_file, PATH, false},
    {"store.token_file", &store.access.token_file, PATH, false},
    {"store.ca", &store.access.ca, PATH, false},
    {"store.cert", &store.access.cert, PATH, false},
    {"store.key", &store.access.key, PATH, false},
    {"allow_links", &settings.allow_links, PATH, true},
    {"publish", &settings.publish, NAME, true},
    {"secret_key", &settings.secret_key_file, PATH, false},
    {"automatic", &settings.automatic, FLAG, false},
    {"parallel", &settings.parallel, NUMBER, false},
    {"keep", &settings.keep, NUMBER, false},
    {"follow", &settings.follow, NAME, true},
    {"public_key", &settings.public_key_file, PATH, false},
    {"name", &settings.name, NAME, false},
    {"lease", &settings.lease, DURATION, false},
};

static bool is_url(const char *text)
{
    const char *host = after_prefix(text, "https://");
    host = host ? host : after_prefix(text, "http://");
    return host && *host && host[strcspn(host, "@/")] != '@';
}

/* NULL if it is not of that type. */
static char *decode_text(enum type type, const json_t *value)
{
    const char *text = json_string_value(value);
    if (!text || !*text || (type == NAME && strpbrk(text, "/ \t\n")))
        return NULL;
    if ((type == PATH || type == URL || type == PLACE) && !(type != URL && *text == '/') &&
        !(type != PATH && is_url(text)))
        return NULL;
    size_t length = strlen(text);
    while (type != TEXT && length > 1 && text[length - 1] == '/')
        length--;
    return copy_bytes(text, length);
}

static bool decode_list(const struct fleet_key *key, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        AUTO_FREE char *item = decode_text(key->type, json_array_get(value, i));
        if (!item)
            return false;
        strings_add_once(key->slot, item);
    }
    return json_is_array(value);
}

static bool decode(const struct fleet_key *key, const json_t *value)
{
    if (key->list)
        return decode_list(key, value);
    switch (key->type) {
    case GROUP:
        return json_is_object(value);
    case FLAG:
        *(bool *)key->slot = json_is_true(value);
        return json_is_boolean(value);
    case NUMBER:
        *(int64_t *)key->slot = json_integer_value(value);
        return json_integer_value(value) >= 1;
    case DURATION:
        return json_is_string(value) && parse_duration(json_string_value(value), key->slot);
    default:
        *(char **)key->slot = decode_text(key->type, value);
        return *(char **)key->slot != NULL;
    }
}

static const struct fleet_key *find_key(const char *name, char **error)
{
    struct spelling spelling = {.wrong = name};
    for (size_t i = 0; i < COUNT(keys); i++) {
        if (same_string(keys[i].name, name))
            return &keys[i];
        spelling_consider(&spelling, keys[i].name);
    }
    AUTO_FREE char *hint = has_suffix(name, "password") || has_suffix(name, "token")
                               ? format("; secrets come from files, so use `%s_file`", name)
                               : spelling_hint(&spelling);
    set_error(error, "there is no key `%s`%s", name, hint);
    return NULL;
}

static bool decode_group(const char *group, json_t *members, char **error)
{
    const char *member;
    json_t *value;
    json_object_foreach (members, member, value) {
        AUTO_FREE char *name = format("%s%s%s", group, *group ? "." : "", member);
        const struct fleet_key *key = find_key(name, error);
        if (!key)
            return false;
        if (!decode(key, value))
            return FAIL(error, "`%s` must be %s%s", name, key->list ? "an array, each item " : "",
                        expected[key->type]);
        if (key->type == GROUP && !decode_group(name, value, error))
            return false;
    }
    return true;
}

static bool check_access(const char *group, const struct http_access *access, char **error)
{
    if (!access->user != !access->password_file)
        return FAIL(error, "`%s.user` and `%s.password_file` go together", group, group);
    if (access->user && access->token_file)
        return FAIL(error, "`%s` takes `user` or `token_file`, not both", group);
    if (access->key && !access->cert)
        return FAIL(error, "`%s.key` needs `%s.cert`", group, group);
    const char *files[] = {access->password_file, access->token_file, access->ca, access->cert,
                           access->key};
    for (size_t i = 0; i < COUNT(files); i++)
        if (files[i] && eaccess(files[i], R_OK) < 0)
            return FAIL(error, "`%s`: cannot read %s: %m", group, files[i]);
    return true;
}

static bool check_roles(char **error)
{
    if (!settings.publish.count && !settings.follow.count)
        return FAIL(error, "it needs `publish`, on the master, or `follow`, on a node");
    if (settings.publish.count && !settings.secret_key_file)
        return FAIL(error, "`publish` needs `secret_key`, from `molt fleet keygen`");
    if (settings.follow.count && !settings.public_key_file)
        return FAIL(error, "`follow` needs `public_key`, from `molt fleet keygen`");
    EACH_STRING (app, &settings.publish)
        if (strings_contain(&settings.follow, app))
            return FAIL(error, "%s is in both `publish` and `follow`", app);
    return (!settings.publish.count ||
            secret_key_read(settings.secret_key_file, &settings.secret_key, error)) &&
           (!settings.follow.count ||
            public_keys_read(settings.public_key_file, &settings.public_keys, error));
}

static bool check(char **error)
{
    if (!cluster.endpoints.count)
        return FAIL(error, "it needs `etcd.endpoints`");
    if (!store.url)
        return FAIL(error, "it needs `store.url`");
    if (settings.keep > MOST_EARLIER)
        return FAIL(error, "`keep` must be at most %d", MOST_EARLIER);
    if (settings.lease < SHORTEST_LEASE || settings.lease > HOUR)
        return FAIL(error, "`lease` must be from 2s to 1h");
    return check_access("etcd", &cluster.access, error) &&
           check_access("store", &store.access, error) && check_roles(error);
}

bool settings_load(json_t *data, char **error)
{
    if (!decode_group("", data, error))
        return false;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (!settings.name)
        settings.name = copy_string(host);
    if (!cluster.prefix)
        cluster.prefix = copy_string("/molt");
    return check(error);
}

/* Types that end up as a string, or as a list of them. */
#include <ctype.h>
#include <time.h>

#include "base/address.h"
#include "fs/file.h"
#include "supervisor/config/keys.h"
#include "supervisor/settings/events.h"
#include "supervisor/settings/settings.h"

enum {
    LONGEST_NAME = 64,
    STRINGS = FORM_STRING | FORM_LIST,
};

static bool store_any(const struct config_key *key, const char *text, void *field, char **reason)
{
    (void)reason;
    if (key->type->forms & FORM_LIST)
        strings_add(field, text);
    else
        replace_string(field, text);
    return true;
}

static bool store_text(const struct config_key *key, const char *text, void *field, char **reason)
{
    return *text ? store_any(key, text, field, reason) : FAIL(reason, "it is empty");
}

static bool has_control(const char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return true;
    return false;
}

static bool store_name(const struct config_key *key, const char *text, void *field, char **reason)
{
    size_t length = strlen(text);
    if (length > LONGEST_NAME || !strspn(text, ALPHANUMERIC "_") ||
        strspn(text, ALPHANUMERIC "_.-") < length)
        return FAIL(reason,
                    "\"%s\" cannot name an app: use up to %d letters, digits, \"_\", \".\" and "
                    "\"-\", with neither of the last two first",
                    text, LONGEST_NAME);
    return store_any(key, text, field, reason);
}

static bool store_path(const struct config_key *key, const char *text, void *field, char **reason)
{
    if (strlen(text) >= PATH_MAX)
        return FAIL(reason, "a path is at most %d bytes", PATH_MAX - 1);
    if (after_prefix(text, "~/") || same_string(text, "~"))
        return FAIL(reason, "\"~\" is not expanded in \"%s\"; write the whole path", text);
    return store_text(key, text, field, reason);
}

/* `text` without "." and doubled slashes, but with its final slash; NULL unless inside. */
static char *inner_path(const char *text, char **reason)
{
    AUTO_FREE char *clean = path_from(".", text);
    AUTO_FREE char *framed = format("/%s/", clean);
    if (*text && *text != '/' && !same_string(clean, ".") && !strstr(framed, "/../"))
        return format("%s%s", clean, has_suffix(text, "/") ? "/" : "");
    set_error(reason, "\"%s\" must be a relative path inside the source, without \"..\"", text);
    return NULL;
}

static bool store_inner_path(const struct config_key *key, const char *text, void *field,
                             char **reason)
{
    AUTO_FREE char *path = inner_path(text, reason);
    return path && store_path(key, path, field, reason);
}

static bool store_persisted(const struct config_key *key, const char *text, void *field,
                            char **reason)
{
    const char *target = strchrnul(text, '=');
    if (same_string(target, "="))
        return FAIL(reason, "\"%s\" has no target after \"=\"", text);
    AUTO_FREE char *written = copy_bytes(text, (size_t)(target - text));
    AUTO_FREE char *path = inner_path(written, reason);
    if (!path)
        return false;
    AUTO_FREE char *entry = format("%s%s", path, target);
    return store_path(key, entry, field, reason);
}

static bool store_watch(const struct config_key *key, const char *text, void *field, char **reason)
{
    struct settings *settings = field;
    settings->watching = !same_string(text, "false");
    return !settings->watching || same_string(text, "true") ||
           store_text(key, text, &settings->watch, reason);
}

static bool store_argument(const struct config_key *key, const char *text, void *field,
                           char **reason)
{
    const struct strings *arguments = field;
    return (arguments->count ? store_any : store_text)(key, text, field, reason);
}

static bool store_variable(const struct config_key *key, const char *text, void *field,
                           char **reason)
{
    size_t length = strcspn(text, "= \t\n");
    if (!length || text[length] != '=')
        return FAIL(reason, "expected \"NAME=value\" after \"%.*s\"", (int)length, text);
    return store_any(key, text, field, reason);
}

static bool store_address(const struct config_key *key, const char *text, void *field,
                          char **reason)
{
    struct address address;
    return address_parse(text, &address, reason) && store_any(key, text, field, reason);
}

static bool store_http_path(const struct config_key *key, const char *text, void *field,
                            char **reason)
{
    if (has_control(text) || strchr(text, ' '))
        return FAIL(reason, "a path holds no spaces or control characters; write them as %%20");
    return *text == '/' && store_any(key, text, field, reason);
}

static bool store_header(const struct config_key *key, const char *text, void *field, char **reason)
{
    if (has_control(text))
        return FAIL(reason, "a header holds no control characters");
    size_t length = strspn(text, ALPHANUMERIC "!#$%&'*+-.^_`|~");
    return length && text[length] == ':' && store_any(key, text, field, reason);
}

static bool store_time(const struct config_key *key, const char *text, void *field, char **reason)
{
    struct tm time = {0};
    const char *rest = strptime(text, "%H:%M", &time);
    if (rest && *rest)
        rest = strptime(rest, ":%S", &time);
    if (!rest || *rest || time.tm_sec > 59)
        return false;
    AUTO_FREE char *whole = format("%02d:%02d:%02d", time.tm_hour, time.tm_min, time.tm_sec);
    return store_any(key, whole, field, reason);
}

static bool store_event(const struct config_key *key, const char *text, void *field, char **reason)
{
    return choose(event_names, EVENT_KINDS, text, reason) >= 0 &&
           store_any(key, text, field, reason);
}

const struct key_type type_text = {"a string", FORM_STRING, store_text};
const struct key_type type_texts = {"a list of strings", STRINGS, store_text};
const struct key_type type_name = {"an app's name, as a string", FORM_STRING, store_name};
const struct key_type type_names = {"a list of apps' names", STRINGS, store_name};
const struct key_type type_path = {"a path", FORM_STRING, store_path};
const struct key_type type_paths = {"a path or a list of paths", STRINGS, store_path};
const struct key_type type_inner_paths = {"a list of paths", STRINGS, store_inner_path};
const struct key_type type_persisted = {"a list of paths", STRINGS, store_persisted};
const struct key_type type_command = {"a string or a list of strings", STRINGS, store_argument};
const struct key_type type_variables = {"a list such as [\"NAME=value\"]", STRINGS, store_variable};
const struct key_type type_http_path = {"a path such as \"/healthz\"", FORM_STRING,
                                        store_http_path};
const struct key_type type_headers = {"a list such as [\"Host: example.org\"]", STRINGS,
                                      store_header};
const struct key_type type_times = {"a list of times such as [\"03:30\"]", STRINGS, store_time};
const struct key_type type_events = {"a list of events", STRINGS, store_event};
const struct key_type type_account = {"a name or a number", FORM_STRING | FORM_INTEGER, store_text};
const struct key_type type_watch = {"a list of globs, or false",
                                    FORM_STRING | FORM_BOOLEAN | FORM_LIST, store_watch};
const struct key_type type_addresses = {"a list such as [\"127.0.0.1:8080\"]",
                                        FORM_STRING | FORM_INTEGER | FORM_LIST, store_address};
const struct key_type type_data = {"a group in braces", FORM_GROUP, store_any};

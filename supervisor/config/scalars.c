/* Types that end up as numbers. */
#include <signal.h>

#include "base/spelling.h"
#include "supervisor/config/config.h"
#include "supervisor/config/keys.h"

static bool check_positive(const struct config_key *key, bool zero, char **reason)
{
    return !key->positive || !zero || FAIL(reason, "it must be more than 0");
}

static bool store_flag(const struct config_key *key, const char *text, void *field, char **reason)
{
    (void)key, (void)reason;
    *(bool *)field = same_string(text, "true");
    return true;
}

static bool store_count(const struct config_key *key, const char *text, void *field, char **reason)
{
    unsigned most = key->most ? key->most : INT_MAX;
    uint64_t number;
    if (!parse_unsigned(text, 10, most, &number) || (key->positive && !number))
        return FAIL(reason, "%s is not from %d to %u", text, key->positive, most);
    *(unsigned *)field = (unsigned)number;
    return true;
}

static bool store_size(const struct config_key *key, const char *text, void *field, char **reason)
{
    return parse_size(text, field) && check_positive(key, !*(uint64_t *)field, reason);
}

static bool store_duration(const struct config_key *key, const char *text, void *field,
                           char **reason)
{
    return parse_duration(text, field) && check_positive(key, !*(millis *)field, reason);
}

static bool store_period(const struct config_key *key, const char *text, void *field, char **reason)
{
    *(millis *)field = NEVER;
    return same_string(text, "never") || store_duration(key, text, field, reason);
}

static bool store_mode(const struct config_key *key, const char *text, void *field, char **reason)
{
    (void)key, (void)reason;
    uint64_t mode;
    if (!parse_unsigned(text, 8, 0777, &mode))
        return false;
    *(int *)field = (int)mode;
    return true;
}

int signal_from_name(const char *name)
{
    uint64_t number;
    if (parse_unsigned(name, 10, (uint64_t)SIGRTMAX, &number))
        return (int)number;
    if (strncasecmp(name, "SIG", 3) == 0)
        name += 3;
    for (int signal = 1; signal < SIGRTMIN; signal++) {
        const char *known = sigabbrev_np(signal);
        if (known && strcasecmp(name, known) == 0)
            return signal;
    }
    if (strcasecmp(name, "IO") == 0)
        return SIGIO;
    if (strcasecmp(name, "RTMIN") == 0)
        return SIGRTMIN;
    bool real_time = strncasecmp(name, "RTMIN+", 6) == 0 &&
                     parse_unsigned(name + 6, 10, (uint64_t)(SIGRTMAX - SIGRTMIN), &number);
    return real_time ? SIGRTMIN + (int)number : 0;
}

static bool store_signal(const struct config_key *key, const char *text, void *field, char **reason)
{
    (void)key, (void)reason;
    *(int *)field = signal_from_name(text);
    return *(int *)field != 0;
}

int choose(const char *const *choices, size_t count, const char *text, char **reason)
{
    for (size_t i = 0; i < count; i++)
        if (same_string(choices[i], text))
            return (int)i;
    struct spelling spelling = {.wrong = text};
    AUTO_BUFFER struct buffer all = {0};
    for (size_t i = 0; i < count; i++) {
        spelling_consider(&spelling, choices[i]);
        buffer_format(&all, "%s\"%s\"", !i ? "" : i + 1 < count ? ", " : " or ", choices[i]);
    }
    AUTO_FREE char *hint = spelling_hint(&spelling);
    set_error(reason, "\"%s\" is not %s%s", text, all.bytes, hint);
    return -1;
}

static bool store_choice(const struct config_key *key, const char *text, void *field, char **reason)
{
    size_t count = 0;
    while (key->choices[count])
        count++;
    *(int *)field = choose(key->choices, count, text, reason);
    return *(int *)field >= 0;
}

static bool store_word(const struct config_key *key, const char *text, void *field, char **reason)
{
    int index;
    replace_string(field, text);
    return store_choice(key, text, &index, reason);
}

static bool store_ready(const struct config_key *key, const char *text, void *field, char **reason)
{
    struct settings *settings = field;
    settings->ready_notify = same_string(text, "notify");
    return settings->ready_notify || store_duration(key, text, &settings->ready_after, reason);
}

static bool store_limit(const struct config_key *key, const char *text, void *field, char **reason)
{
    (void)reason;
    struct limit limit = {key->resource, UINT64_MAX};
    if (!same_string(text, "unlimited") &&
        !(key->type == &type_size_limit ? parse_size(text, &limit.value)
                                        : parse_unsigned(text, 10, INT64_MAX, &limit.value)))
        return false;
    struct settings *settings = field;
    settings->limits = reallocate(settings->limits, settings->limit_count + 1, sizeof(limit));
    settings->limits[settings->limit_count++] = limit;
    return true;
}

const struct key_type type_group = {"a group in braces", FORM_GROUP, NULL};
const struct key_type type_flag = {"true or false", FORM_BOOLEAN, store_flag};
const struct key_type type_count = {"a whole number", FORM_INTEGER, store_count};
const struct key_type type_size = {"a size such as \"50MB\"", FORM_STRING, store_size};
const struct key_type type_duration = {"a duration such as \"250ms\", \"10s\" or \"1h30m\"",
                                       FORM_STRING, store_duration};
const struct key_type type_period = {"a duration such as \"30s\" or \"12h\", or \"never\"",
                                     FORM_STRING, store_period};
const struct key_type type_mode = {"an octal string such as \"0640\"", FORM_STRING, store_mode};
const struct key_type type_signal = {"a signal such as \"TERM\"", FORM_STRING | FORM_INTEGER,
                                     store_signal};
const struct key_type type_choice = {"a string", FORM_STRING | FORM_BOOLEAN, store_choice};
const struct key_type type_word = {"a string", FORM_STRING, store_word};
const struct key_type type_ready = {"\"notify\" or a duration such as \"2s\"", FORM_STRING,
                                    store_ready};
const struct key_type type_count_limit = {"a whole number or \"unlimited\"",
                                          FORM_STRING | FORM_INTEGER, store_limit};
const struct key_type type_size_limit = {"a size such as \"2GB\", or \"unlimited\"",
                                         FORM_STRING | FORM_INTEGER, store_limit};

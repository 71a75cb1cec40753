/* The example module. Build it again with another -DGREETER_VERSION='"2.0"', copy it over the
 * running one, and the count goes on.
 *
 *     molt call greeter greet '{"name": "world"}'
 *     {"greeting": "Hello, world!", "version": "1.0", "count": 1} */
#include <molt/module.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef GREETER_VERSION
#define GREETER_VERSION "1.0"
#endif

enum {
    NAME_LIMIT = 200,
};

/* Points at the text of a "name" member, still escaped, and gives its length, or -1. It saves the
 * example a dependency; a real module links the JSON library of its choice. */
static int find_name(const char *params, const char **name)
{
    const char *key = strstr(params, "\"name\"");
    int opening = 0;
    if (!key || sscanf(key, "\"name\" : \"%n", &opening) < 0 || !opening)
        return -1;
    *name = key + opening;
    int length = 0;
    while ((*name)[length] && (*name)[length] != '"')
        length += (*name)[length] == '\\' ? 2 : 1;
    return length;
}

/* The supervisor keeps domain data, so the count outlives this process and this version. */
static unsigned long long count_greeting(molt_domain *domain)
{
    char *stored = molt_data_get(domain, "count");
    unsigned long long count = (stored ? strtoull(stored, NULL, 10) : 0) + 1;
    free(stored);

    char json[24];
    snprintf(json, sizeof json, "%llu", count);
    molt_data_set(domain, "count", json);
    return count;
}

static void greet(molt_call *call)
{
    const char *params = molt_params(call), *name = "world";
    int length = strstr(params, "\"name\"") ? find_name(params, &name) : (int)strlen(name);
    if (length < 0 || length > NAME_LIMIT) {
        molt_fail(call, "\"name\" must be a string of at most 200 bytes");
        return;
    }
    char reply[NAME_LIMIT + sizeof GREETER_VERSION + 100];
    snprintf(reply, sizeof reply,
             "{\"greeting\": \"Hello, %.*s!\", \"version\": \"%s\", \"count\": %llu}", length, name,
             GREETER_VERSION, count_greeting(molt_call_domain(call)));
    molt_reply(call, reply);
}

static void echo(molt_call *call)
{
    molt_reply(call, molt_params(call));
}

static int start(molt_domain *domain)
{
    molt_log(domain, "greeter %s is here", GREETER_VERSION);
    return 0;
}

static void stop(molt_domain *domain, const char *reason)
{
    molt_log(domain, "greeter %s is leaving: %s", GREETER_VERSION, reason);
}

MOLT_MODULE(.version = GREETER_VERSION, .start = start, .stop = stop,
            .methods = MOLT_METHODS({"greet", greet}, {"echo", echo}));

/* The part of the module API that the supervisor answers. */
#include "runner/runner.h"

static int refuse(char **answer, const char *problem, const char *detail)
{
    if (answer)
        *answer = format("%s%s", problem, detail);
    return MOLT_INVALID;
}

static int check_value(const char *json, char **answer)
{
    AUTO_FREE char *error = NULL;
    if (!json || value_check(slice_of(json), &error))
        return 0;
    return refuse(answer, "the parameters are not JSON: ", error);
}

/* Ends `object` with the member `name`, if `json` is given, and sends it. */
static int ask(enum request_kind kind, const char *method, struct buffer *object, const char *name,
               const char *json, char **answer)
{
    if (check_value(json, answer))
        return MOLT_INVALID;
    if (json)
        add_raw_member(object, name, json);
    return request(kind, method, finish_object(object), answer);
}

char *molt_data_get(molt_domain *domain, const char *key)
{
    (void)domain;
    if (!key)
        return NULL;
    AUTO_BUFFER struct buffer object = new_object();
    AUTO_FREE char *answer = NULL;
    add_text_member(&object, "key", key);
    if (ask(REQUEST_REPEATABLE, "data.get", &object, NULL, NULL, &answer))
        return NULL;
    struct slice value = value_member(slice_of(answer), "value");
    return value.bytes ? copy_bytes(value.bytes, value.length) : NULL;
}

int molt_data_set(molt_domain *domain, const char *key, const char *json)
{
    (void)domain;
    if (!key)
        return MOLT_INVALID;
    AUTO_BUFFER struct buffer object = new_object();
    add_text_member(&object, "key", key);
    return ask(REQUEST_REPEATABLE, "data.set", &object, "value", json, NULL);
}

static int call(const char *app, const uint64_t *id, const char *method, const char *params,
                char **answer)
{
    if (!app || !method)
        return refuse(answer, "a call needs ", app ? "a method" : "an app");
    AUTO_BUFFER struct buffer object = new_object();
    add_text_member(&object, "app", app);
    add_text_member(&object, "method", method);
    if (id) {
        begin_member(&object, "domain");
        buffer_format(&object, "%ju", (uintmax_t)*id);
    }
    return ask(REQUEST_ONCE, "call", &object, "params", params, answer);
}

int molt_call_app(molt_domain *domain, const char *app, const char *method, const char *params,
                  char **answer)
{
    (void)domain;
    return call(app, NULL, method, params, answer);
}

int molt_call_one(molt_domain *domain, const char *app, uint64_t id, const char *method,
                  const char *params, char **answer)
{
    (void)domain;
    return call(app, &id, method, params, answer);
}

static bool add_handle(struct buffer *object, const char *handle)
{
    AUTO_FREE char *text =
        handle && !check_value(handle, NULL) ? value_string(slice_of(handle)) : NULL;
    add_text_member(object, "handle", text);
    return text != NULL;
}

int molt_call_handle(molt_domain *domain, const char *handle, const char *method,
                     const char *params, char **answer)
{
    (void)domain;
    AUTO_BUFFER struct buffer object = new_object();
    if (!method || !add_handle(&object, handle))
        return refuse(answer, "a call needs ", method ? "a handle, as JSON" : "a method");
    add_text_member(&object, "method", method);
    return ask(REQUEST_ONCE, "call", &object, "params", params, answer);
}

int molt_drop_handle(molt_domain *domain, const char *handle)
{
    (void)domain;
    AUTO_BUFFER struct buffer object = new_object();
    if (!add_handle(&object, handle))
        return MOLT_INVALID;
    return ask(REQUEST_REPEATABLE, "handle.drop", &object, NULL, NULL, NULL);
}

int molt_control(molt_domain *domain, const char *method, const char *params, char **answer)
{
    (void)domain;
    if (!method)
        return refuse(answer, "a request needs ", "a method");
    if (check_value(params, answer))
        return MOLT_INVALID;
    return request(REQUEST_ONCE, method, params, answer);
}

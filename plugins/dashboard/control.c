/* The module API's JSON text, as values. */
#include <stdlib.h>

#include "plugins/dashboard/dashboard.h"

static json_t *parse(const char *text)
{
    return text ? json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
}

json_t *setting(const char *key)
{
    char *text = molt_data_get(dashboard, key);
    json_t *value = parse(text);
    free(text);
    return value;
}

int control(const char *method, const char *app, json_t **answer)
{
    json_auto_t *params = app ? json_pack("{ss}", "app", app) : json_object();
    if (!params) {
        *answer = json_string("there is no app of that name");
        return MOLT_NO_SUCH_APP;
    }
    char *question = json_dumps(params, JSON_COMPACT), *text = NULL;
    int code = molt_control(dashboard, method, question, &text);
    free(question);
    *answer = code ? json_string(text) : parse(text);
    free(text);
    return code;
}

/* Permission is checked before the name, and no app's is empty. */
bool may_change_apps(void)
{
    return molt_control(dashboard, "start", "{\"app\":\"\"}", NULL) != MOLT_DENIED;
}

const char *text_of(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

json_int_t number_of(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

/* The module API's JSON text, as values. */
#include "base/text.h"
#include "plugins/dashboard/dashboard.h"

static json_t *parse(const char *text)
{
    return text ? json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
}

json_t *setting(const char *key)
{
    AUTO_FREE char *text = molt_data_get(dashboard, key);
    return parse(text);
}

int control(const char *method, const char *app, json_t **answer)
{
    if (app && !is_utf8(app)) {
        *answer = json_string("there is no app of that name");
        return MOLT_NO_SUCH_APP;
    }
    AUTO_BUFFER struct buffer params = new_object();
    add_optional_text_member(&params, "app", app);
    AUTO_FREE char *text = NULL;
    int code = molt_control(dashboard, method, finish_object(&params), &text);
    *answer = code ? json_string(text) : parse(text);
    return code;
}

/* Permission is checked before the name, and no app's is empty. */
bool may_change_apps(void)
{
    return molt_control(dashboard, "start", "{\"app\":\"\"}", NULL) != MOLT_DENIED;
}

const char *text_of(const json_t *object, const char *name)
{
    const char *text = string_member(object, name);
    return text ? text : "";
}

#include "plugins/dashboard/dashboard.h"

enum {
    RECENT_EVENTS = 100
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *counts, *recent;

void events_init(void)
{
    counts = json_object();
    recent = json_array();
}

static json_t *object_within(json_t *object, const char *name)
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_object());
    return json_object_get(object, name);
}

void events_add(const char *notification)
{
    AUTO_JSON json_t *message = json_loads(notification, JSON_ALLOW_NUL, NULL);
    if (!same_string(text_of(message, "method"), "event"))
        return;
    json_t *event = json_object_get(message, "params");
    const char *kind = text_of(event, "event");
    pthread_mutex_lock(&lock);
    json_t *of_app = object_within(counts, text_of(event, "app"));
    json_object_set_new(of_app, kind, json_integer(integer_member(of_app, kind) + 1));
    json_array_append(recent, event);
    if (json_array_size(recent) > RECENT_EVENTS)
        json_array_remove(recent, 0);
    pthread_mutex_unlock(&lock);
}

void events_describe(json_t *status)
{
    pthread_mutex_lock(&lock);
    json_object_set_new(status, "events", json_deep_copy(recent));
    json_object_set_new(status, "counts", json_deep_copy(counts));
    pthread_mutex_unlock(&lock);
}

#include "plugins/dashboard/dashboard.h"

enum {
    RECENT_EVENTS = 100
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *counts, *recent;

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
    if (!counts) {
        counts = json_object();
        recent = json_array();
    }
    json_t *of_app = object_within(counts, text_of(event, "app"));
    json_object_set_new(of_app, kind, json_integer(integer_member(of_app, kind) + 1));
    json_array_append(recent, event);
    if (json_array_size(recent) > RECENT_EVENTS)
        json_array_remove(recent, 0);
    pthread_mutex_unlock(&lock);
}

static json_t *copy_of(json_t *const *shared, json_t *(*empty)(void))
{
    pthread_mutex_lock(&lock);
    json_t *copy = *shared ? json_deep_copy(*shared) : empty();
    pthread_mutex_unlock(&lock);
    return copy;
}

json_t *event_counts(void)
{
    return copy_of(&counts, json_object);
}

json_t *recent_events(void)
{
    return copy_of(&recent, json_array);
}

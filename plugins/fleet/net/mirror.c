/* A copy of a part of the keyspace, which a watch keeps current. */
#include "plugins/fleet/net/net.h"

/* A watch that lasted this long was sound, and its end is no reason to back off further. */
#define SOUND_WATCH (5 * SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct keyspace_view mirror;

static void view_put(struct keyspace_view *view, json_t *pair)
{
    AUTO_FREE char *key = pair_key(pair);
    json_object_set_new(pair, "value", pair_value(pair));
    json_object_set(view->entries, key, pair);
}

bool view_read(struct keyspace_view *view, const char *span, char **error)
{
    AUTO_TRANSACTION struct etcd_transaction read = {0};
    if (!etcd_read(&read, span, error))
        return false;
    *view = (struct keyspace_view){.entries = json_object(), .revision = read.revision};
    for (size_t i = 0; i < json_array_size(read.pairs); i++)
        view_put(view, json_array_get(read.pairs, i));
    return true;
}

void view_free(struct keyspace_view *view)
{
    json_decref(view->entries);
    free(view->last_error);
    *view = (struct keyspace_view){0};
}

json_t *view_value(const struct keyspace_view *view, const char *key)
{
    return json_object_get(json_object_get(view->entries, key), "value");
}

int64_t view_revision(const struct keyspace_view *view, const char *key)
{
    return etcd_number(json_object_get(view->entries, key), "mod_revision");
}

const struct keyspace_view *mirror_lock(void)
{
    pthread_mutex_lock(&lock);
    return &mirror;
}

void mirror_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void on_events(const json_t *events)
{
    mirror_lock();
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i), *pair = json_object_get(event, "kv");
        AUTO_FREE char *key = pair_key(pair);
        if (same_string(string_member(event, "type"), "DELETE"))
            json_object_del(mirror.entries, key);
        else
            view_put(&mirror, pair);
        mirror.revision = etcd_number(pair, "mod_revision");
    }
    mirror_unlock();
    wake_threads();
}

/* Every watch starts from a fresh read, so missed history, compacted or not, never matters. */
static bool read_and_watch(const char *directory, char **error)
{
    struct keyspace_view fresh;
    if (!view_read(&fresh, directory, error))
        return false;
    mirror_lock();
    if (mirror.last_error)
        note("etcd answers again");
    view_free(&mirror);
    mirror = fresh;
    mirror_unlock();
    wake_threads();
    return etcd_watch(
        (struct etcd_watch){.span = directory, .after = fresh.revision, .on_events = on_events},
        error);
}

void mirror_run(void *directory)
{
    AUTO_RETRY struct fleet_retry retry = {.subject = "watching"};
    while (!is_stopping()) {
        AUTO_FREE char *error = NULL;
        millis began = monotonic_now();
        if (read_and_watch(directory, &error))
            continue;
        if (monotonic_now() - began > SOUND_WATCH)
            retry.delay = 0;
        mirror_lock();
        replace_string(&mirror.last_error, error);
        mirror_unlock();
        wake_threads();
        retry_later(&retry, error);
    }
}

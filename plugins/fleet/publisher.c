#include "plugins/fleet/publisher.h"

#define TOPIC "publishing"

struct publisher *publisher_open(const char *app, char **error)
{
    AUTO_JSON json_t *notes = notes_load(app, TOPIC, error);
    if (!notes)
        return NULL;
    struct publisher *publisher = NEW(struct publisher);
    publisher->app = app;
    pthread_mutex_init(&publisher->lock, NULL);
    publisher->highest = integer_member(notes, "highest");
    publisher->snapshot = copy_string(string_member(notes, "snapshot"));
    rollout_parse(&publisher->last, json_object_get(notes, "last"), 0);
    publisher->stored = json_to_strings(json_object_get(notes, "stored"));
    publisher->archive = -1;
    return publisher;
}

bool publisher_save(const struct publisher *publisher, char **error)
{
    AUTO_BUFFER struct buffer notes = new_object();
    add_number_member(&notes, "highest", publisher->highest);
    add_text_member(&notes, "snapshot", publisher->snapshot);
    add_json_member(&notes, "last", publisher->last.value);
    add_byte_strings_member(&notes, "stored", &publisher->stored);
    return notes_save(publisher->app, TOPIC, finish_object(&notes), error);
}

static void note_stored(struct publisher *publisher, const struct fleet_release *release)
{
    strings_add_once(&publisher->stored, release->hash);
}

bool publisher_adopt(struct publisher *publisher, const struct rollout *found)
{
    const struct announcement *announcement = &found->announcement;
    struct rollout *last = &publisher->last;
    struct public_keys own = public_half(&settings.secret_key);
    AUTO_FREE char *error = NULL;
    if (found->value == last->value)
        return found->value != NULL;
    if (!announcement_verify(found->value, cluster.prefix, publisher->app, &own, &error) ||
        !announcement_is_fresh(announcement, last->announcement.release.number,
                               last->announcement.signature, &error))
        return false;
    bool known = same_string(announcement->signature, last->announcement.signature);
    if (known && !rollout_is_open(last))
        return true;
    rollout_parse(last, found->value, found->revision);
    if (publisher->highest < announcement->release.number)
        publisher->highest = announcement->release.number;
    note_stored(publisher, &announcement->release);
    for (size_t i = 0; i < announcement->earlier_count; i++)
        note_stored(publisher, &announcement->earlier[i]);
    if (rollout_is_open(last))
        return true;
    note("%s: release %jd is %s", publisher->app, (intmax_t)announcement->release.number,
         phase_names[last->phase]);
    if (!publisher_save(publisher, &error))
        note("%s: %s", publisher->app, error);
    return true;
}

/* A roll-out ends when no node that is up has anything left to do for it. */
static bool end_if_settled(const struct publisher *publisher, const struct rollout *rollout,
                           char **error)
{
    struct node_tally tally = tally_nodes(mirror_lock(), publisher->app, rollout);
    AUTO_FREE char *node = copy_string(tally.first_failed);
    AUTO_FREE char *why = copy_string(tally.why);
    mirror_unlock();
    if (tally.settled < tally.up || (!tally.current && !tally.failed))
        return true;
    return tally.current
               ? rollout_advance(publisher->app, rollout, PHASE_COMPLETE, NULL, NULL, error)
               : rollout_advance(publisher->app, rollout, PHASE_REJECTED, node, why, error);
}

static bool prune_store(struct publisher *publisher, char **error)
{
    struct strings *stored = &publisher->stored;
    for (size_t i = stored->count; i-- > 0;) {
        if (announcement_find(&publisher->last.announcement, stored->items[i]))
            continue;
        if (!store_remove(publisher->app, stored->items[i], error))
            return false;
        strings_remove(stored, i);
    }
    return true;
}

static bool prune_reports(const struct publisher *publisher, char **error)
{
    AUTO_STRINGS struct strings keys = {0};
    find_retired_reports(mirror_lock(), publisher->app, publisher->highest - settings.keep, &keys);
    mirror_unlock();
    EACH_STRING (key, &keys) {
        struct etcd_transaction removal = {
            .only_if = {{key, MODIFIED_AT, view_revision(mirror_lock(), key)}}};
        mirror_unlock();
        if (!etcd_delete(&removal, key, error))
            return false;
    }
    return true;
}

/* Once for each release: what fails now is tried again after the next. While a higher number has
 * been signed than etcd shows, that announcement may yet arrive, and needs its archive. */
static void prune(struct publisher *publisher)
{
    if (publisher->pruned == publisher->highest ||
        publisher->last.announcement.release.number != publisher->highest)
        return;
    publisher->pruned = publisher->highest;
    AUTO_FREE char *error = NULL;
    if (!prune_reports(publisher, &error) || !prune_store(publisher, &error))
        note("%s: cannot prune: %s", publisher->app, error);
}

static bool publish_if_new(struct publisher *publisher, char **error)
{
    AUTO_JSON json_t *status = local_status(publisher->app, error);
    const char *live = string_member(status, "snapshot");
    if (!live || !status_says(status, "last_good", live) ||
        same_string(live, publisher->unpackable))
        return status != NULL;
    bool published =
        same_string(live, publisher->snapshot) || publish(publisher, live, false, error);
    mirror_lock();
    replace_string(&publisher->last_error, published ? NULL : *error);
    mirror_unlock();
    if (published || !same_string(live, publisher->unpackable))
        return published;
    note("%s: cannot publish snapshot %s: %s", publisher->app, live, *error);
    return true;
}

static bool maintain(void *context, char **error)
{
    struct publisher *publisher = context;
    pthread_mutex_lock(&publisher->lock);
    AUTO_ROLLOUT struct rollout rollout = {0};
    rollout_in_mirror(&rollout, publisher->app);
    bool own = publisher_adopt(publisher, &rollout);
    bool fine = !own || !rollout_is_open(&rollout) || end_if_settled(publisher, &rollout, error);
    if (own && fine)
        prune(publisher);
    fine = fine && (!settings.automatic || publish_if_new(publisher, error));
    pthread_mutex_unlock(&publisher->lock);
    return fine;
}

void publisher_run(void *context)
{
    const struct publisher *publisher = context;
    repeat_step(publisher->app, maintain, context);
}

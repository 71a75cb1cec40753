/* Turns. etcd orders the nodes' keys by the revision that created them, and a node may deploy while
 * fewer than the allowed number are older than its own. It watches only its nearest predecessors,
 * one of which must go before that can be so; a turn that ends wakes a few nodes, not all. */
#include <string.h>

#include "plugins/fleet/follower.h"
#include "plugins/fleet/net/threads.h"
#include "plugins/fleet/presence.h"
#include "plugins/fleet/settings.h"

struct waiting {
    struct follower *follower;
    int64_t lease;
    int64_t joined; /* the revision that created the ticket, or 0 */
    struct rollout rollout;
};

bool leave_queue(struct follower *follower, char **error)
{
    if (follower->ticket && !transact(NULL, do_delete(follower->ticket), NULL, error))
        return false;
    replace_string(&follower->ticket, NULL);
    return true;
}

/* The revision of the node's report names the ticket: it is unique, and sorts neighbours in the
 * queue close together. It also fences off a request that reaches etcd after it was given up. */
static bool join(struct waiting *waiting, char **error)
{
    struct follower *follower = waiting->follower;
    json_decref(take_pointer(&follower->reported.value));
    if (!leave_queue(follower, error) || !report(follower, "waiting", NULL, error))
        return false;
    int64_t reported = follower->reported.revision;
    follower->ticket = format("queue/%s/%016jx", follower->app, (uintmax_t)reported);
    AUTO_FREE char *key = report_key(follower->app, settings.name);
    AUTO_JSON json_t *value = json_pack("{so}", "node", json_text(settings.name));
    AUTO_OUTCOME struct outcome write = {0};
    if (!transact(if_modified_at(key, reported), do_put(follower->ticket, value, waiting->lease),
                  &write, error))
        return false;
    waiting->joined = write.succeeded ? write.revision : 0;
    return true;
}

static json_t *read_predecessors(const struct waiting *waiting, int64_t count)
{
    AUTO_FREE char *queue = format("queue/%s/", waiting->follower->app);
    json_t *span = span_below(queue);
    json_object_update_new(span, json_pack("{sososssssb}", "limit", etcd_integer(count),
                                           "max_create_revision", etcd_integer(waiting->joined - 1),
                                           "sort_target", "CREATE", "sort_order", "DESCEND",
                                           "keys_only", true));
    return do_read(span);
}

static bool has_news(void *context)
{
    const struct waiting *waiting = context;
    AUTO_FREE char *key = rollout_key(waiting->follower->app);
    int64_t revision = view_revision(mirror_lock(), key);
    mirror_unlock();
    return revision != waiting->rollout.revision || presence_lease() != waiting->lease;
}

static bool on_departure(void *context, const json_t *events)
{
    (void)context, (void)events;
    return false;
}

static bool await_departure(struct waiting *waiting, const struct outcome *ahead, char **error)
{
    AUTO_FREE char *first = NULL;
    AUTO_FREE char *last = NULL;
    for (size_t i = 0; i < json_array_size(ahead->pairs); i++) {
        AUTO_FREE char *key = pair_key(json_array_get(ahead->pairs, i));
        if (!first || strcmp(key, first) < 0)
            replace_string(&first, key);
        if (!last || strcmp(key, last) > 0)
            replace_string(&last, key);
    }
    json_t *request = span_between(first, last);
    json_object_set_new(request, "filters", json_pack("[s]", "NOPUT"));
    return etcd_watch((struct watch){request, ahead->revision, on_departure, has_news, waiting},
                      error);
}

/* The ticket is gone, or the roll-out has moved on and the mirror is about to show it. */
static bool catch_up(struct waiting *waiting, char **error)
{
    AUTO_OUTCOME struct outcome read = {0};
    if (!transact(NULL, do_read(span_of_key(waiting->follower->ticket)), &read, error))
        return false;
    waiting->joined = etcd_number(json_array_get(read.pairs, 0), "create_revision");
    while (waiting->joined && !has_news(waiting) && !is_stopping())
        await_ring(NEVER);
    return true;
}

/* One transaction shows that the ticket stands, that nothing was rejected, and who is ahead. */
static bool try_turn(struct waiting *waiting, bool *granted, char **error)
{
    struct follower *follower = waiting->follower;
    if (!waiting->joined)
        return join(waiting, error);
    const struct rollout *rollout = &waiting->rollout;
    int64_t allowed = rollout->phase == PHASE_CANARY ? 1 : follower->rollout.announcement.parallel;
    AUTO_FREE char *key = rollout_key(follower->app);
    json_t *conditions = json_pack("[oo]", if_created_at(follower->ticket, waiting->joined),
                                   if_modified_at(key, rollout->revision));
    AUTO_OUTCOME struct outcome ahead = {0};
    if (!transact(conditions, read_predecessors(waiting, allowed), &ahead, error))
        return false;
    if (!ahead.succeeded)
        return catch_up(waiting, error);
    *granted = (int64_t)json_array_size(ahead.pairs) < allowed;
    return *granted || await_departure(waiting, &ahead, error);
}

bool await_turn(struct follower *follower)
{
    struct waiting waiting = {.follower = follower};
    AUTO_RETRY struct retry retry = {.subject = follower->app};
    bool granted = false;
    while (!granted) {
        /* Read first: if the goal still stands afterwards, it stood at this revision. */
        rollout_in_mirror(&waiting.rollout, follower->app);
        if (is_overtaken(follower))
            break;
        AUTO_FREE char *error = NULL;
        int64_t lease = presence_lease();
        if (lease != waiting.lease)
            waiting.joined = 0;
        waiting.lease = lease;
        if (!lease)
            await_ring(NEVER);
        else if (!try_turn(&waiting, &granted, &error))
            retry_later(&retry, error);
    }
    rollout_free(&waiting.rollout);
    return granted;
}

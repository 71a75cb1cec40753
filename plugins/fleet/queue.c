/* Turns. etcd orders the nodes' tickets by the revision that created them, and a node may deploy
 * while fewer than the allowed number are older than its own. It then writes its ticket once more.
 * That wakes the node behind it, which as the first in line watches for any ticket to go. So a turn
 * that ends wakes one node, however many wait. */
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

/* Writes the ticket if the condition holds. `*revision` is 0 if it does not. */
static bool put_ticket(const struct waiting *waiting, json_t *condition, int64_t *revision,
                       char **error)
{
    AUTO_JSON json_t *value = json_pack("{so}", "node", json_text(settings.name));
    AUTO_OUTCOME struct outcome write = {0};
    bool answered = transact(condition, do_put(waiting->follower->ticket, value, waiting->lease),
                             &write, error);
    *revision = write.succeeded ? write.revision : 0;
    return answered;
}

/* The revision of the node's report gives the ticket a name of its own, and fences off a request
 * that reaches etcd after it was given up. */
static bool join(struct waiting *waiting, char **error)
{
    struct follower *follower = waiting->follower;
    json_decref(take_pointer(&follower->reported.value));
    if (!leave_queue(follower, error) || !report(follower, "waiting", NULL, error))
        return false;
    int64_t reported = follower->reported.revision;
    follower->ticket = format("queue/%s/%016jx", follower->app, (uintmax_t)reported);
    AUTO_FREE char *key = report_key(follower->app, settings.name);
    return put_ticket(waiting, if_modified_at(key, reported), &waiting->joined, error);
}

static json_t *whole_queue(const struct waiting *waiting)
{
    AUTO_FREE char *queue = format("queue/%s/", waiting->follower->app);
    return span_below(queue);
}

/* The nearest first. */
static json_t *read_predecessors(const struct waiting *waiting, int64_t count)
{
    json_t *span = whole_queue(waiting);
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

static bool on_movement(void *context, const json_t *events)
{
    (void)context, (void)events;
    return false;
}

static bool await_movement(struct waiting *waiting, const struct outcome *ahead, char **error)
{
    const json_t *nearest = json_array_get(ahead->pairs, 0);
    AUTO_FREE char *key = pair_key(nearest);
    bool first_in_line = etcd_number(nearest, "version") > 1;
    json_t *request = first_in_line ? whole_queue(waiting) : span_of_key(key);
    if (first_in_line)
        json_object_set_new(request, "filters", json_pack("[s]", "NOPUT"));
    return etcd_watch((struct watch){request, ahead->revision, on_movement, has_news, waiting},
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

/* That the ticket is there, and that nothing was rejected meanwhile. */
static json_t *still_stands(const struct waiting *waiting)
{
    AUTO_FREE char *key = rollout_key(waiting->follower->app);
    return json_pack("[oo]", if_created_at(waiting->follower->ticket, waiting->joined),
                     if_modified_at(key, waiting->rollout.revision));
}

static bool try_turn(struct waiting *waiting, bool *granted, char **error)
{
    struct follower *follower = waiting->follower;
    if (!waiting->joined)
        return join(waiting, error);
    const struct rollout *rollout = &waiting->rollout;
    int64_t allowed = rollout->phase == PHASE_CANARY ? 1 : follower->rollout.announcement.parallel;
    AUTO_OUTCOME struct outcome ahead = {0};
    if (!transact(still_stands(waiting), read_predecessors(waiting, allowed), &ahead, error))
        return false;
    if (!ahead.succeeded)
        return catch_up(waiting, error);
    if ((int64_t)json_array_size(ahead.pairs) >= allowed)
        return await_movement(waiting, &ahead, error);
    int64_t taken;
    bool answered = put_ticket(waiting, still_stands(waiting), &taken, error);
    *granted = taken != 0;
    return answered;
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

/* Turns. etcd orders the nodes' tickets by the revision that created them, and a node may deploy
 * while fewer than the allowed number are older than its own. It then writes its ticket once more.
 * That wakes the node behind it, which as the first in line watches for any ticket to go. So a turn
 * that ends wakes one node, however many wait. */
#include "plugins/fleet/follower.h"

struct queue_wait {
    struct follower *follower;
    int64_t lease;
    int64_t joined; /* the revision that created the ticket, or 0 */
    struct rollout rollout;
    const char *rollout_key, *queue;
};

bool leave_queue(struct follower *follower, char **error)
{
    if (follower->ticket && !etcd_delete(&(struct etcd_transaction){0}, follower->ticket, error))
        return false;
    replace_string(&follower->ticket, NULL);
    return true;
}

/* Writes the ticket if the conditions hold. `*revision` is 0 if they do not. */
static bool put_ticket(const struct queue_wait *waiting, struct etcd_transaction write,
                       int64_t *revision, char **error)
{
    AUTO_BUFFER struct buffer value = new_object();
    add_text_member(&value, "node", settings.name);
    bool answered =
        etcd_put(&write, waiting->follower->ticket, finish_object(&value), waiting->lease, error);
    *revision = write.succeeded ? write.revision : 0;
    return answered;
}

/* The revision of the node's report gives the ticket a name of its own, and fences off a request
 * that reaches etcd after it was given up. */
static bool join(struct queue_wait *waiting, char **error)
{
    struct follower *follower = waiting->follower;
    replace_string(&follower->reported.value, NULL);
    if (!leave_queue(follower, error) || !report(follower, "waiting", NULL, error))
        return false;
    int64_t reported = follower->reported.revision;
    follower->ticket = format("%s%016jx", waiting->queue, (uintmax_t)reported);
    AUTO_FREE char *key = report_key(follower->app, settings.name);
    return put_ticket(waiting, (struct etcd_transaction){.only_if = {{key, MODIFIED_AT, reported}}},
                      &waiting->joined, error);
}

static bool has_changed(void *context)
{
    const struct queue_wait *waiting = context;
    int64_t revision = view_revision(mirror_lock(), waiting->rollout_key);
    mirror_unlock();
    return revision != waiting->rollout.revision || presence_lease() != waiting->lease;
}

static bool await_movement(struct queue_wait *waiting, const struct etcd_transaction *ahead,
                           char **error)
{
    const json_t *nearest = json_array_get(ahead->pairs, 0);
    AUTO_FREE char *key = pair_key(nearest);
    bool first_in_line = etcd_number(nearest, "version") > 1;
    return etcd_watch((struct etcd_watch){.span = first_in_line ? waiting->queue : key,
                                          .only_deletions = first_in_line,
                                          .after = ahead->revision,
                                          .abandon = has_changed,
                                          .context = waiting},
                      error);
}

/* The ticket is gone, or the roll-out has moved on and the mirror is about to show it. */
static bool catch_up(struct queue_wait *waiting, char **error)
{
    AUTO_TRANSACTION struct etcd_transaction read = {0};
    if (!etcd_read(&read, waiting->follower->ticket, error))
        return false;
    waiting->joined = etcd_number(json_array_get(read.pairs, 0), "create_revision");
    while (waiting->joined && !has_changed(waiting) && !is_stopping())
        await_wake(NEVER);
    return true;
}

/* That the ticket is there, and that nothing was rejected meanwhile. */
static struct etcd_transaction still_stands(const struct queue_wait *waiting)
{
    return (struct etcd_transaction){
        .only_if = {{waiting->follower->ticket, CREATED_AT, waiting->joined},
                    {waiting->rollout_key, MODIFIED_AT, waiting->rollout.revision}}};
}

static bool try_turn(struct queue_wait *waiting, bool *granted, char **error)
{
    struct follower *follower = waiting->follower;
    if (!waiting->joined)
        return join(waiting, error);
    const struct rollout *rollout = &waiting->rollout;
    int64_t allowed = rollout->phase == PHASE_CANARY ? 1 : follower->rollout.announcement.parallel;
    AUTO_TRANSACTION struct etcd_transaction ahead = still_stands(waiting);
    if (!etcd_read_older(&ahead, waiting->queue, waiting->joined, allowed, error))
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
    AUTO_FREE char *key = rollout_key(follower->app);
    AUTO_FREE char *queue = format("queue/%s/", follower->app);
    struct queue_wait waiting = {.follower = follower, .rollout_key = key, .queue = queue};
    AUTO_RETRY struct fleet_retry retry = {.subject = follower->app};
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
            await_wake(NEVER);
        else if (!try_turn(&waiting, &granted, &error))
            retry_later(&retry, error);
    }
    rollout_free(&waiting.rollout);
    return granted;
}

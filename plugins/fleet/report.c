#include "plugins/fleet/follower.h"

static const char *remark_on(const struct follower *follower, const json_t *status)
{
    const char *live = string_member(status, "snapshot");
    if (!status_says(status, "state", "running"))
        return string_member(status, "last_error");
    if (live && follower->snapshot && !same_string(live, follower->snapshot))
        return "it was changed on this node, and runs something other than that release";
    return NULL;
}

bool report(struct follower *follower, const char *state, const char *message, char **error)
{
    AUTO_FREE char *unknown = NULL;
    AUTO_JSON json_t *status = local_status(follower->app, &unknown);
    if (!message && (same_string(state, "current") || same_string(state, "idle")))
        message = status ? remark_on(follower, status) : unknown;
    AUTO_BUFFER struct buffer value = new_object();
    add_number_member(&value, "about", follower->rollout.announcement.release.number);
    add_number_member(&value, "goal", follower->goal.number);
    add_number_member(&value, "accepted", follower->accepted);
    add_number_member(&value, "release", follower->running.number);
    add_text_member(&value, "state", state);
    add_text_member(&value, "health", string_member(status, "state"));
    add_text_member(&value, "message", message);
    close_object(&value);

    /* While the node had no lease, its report may have been taken for a retired node's. */
    int64_t lease = presence_lease();
    if (follower->reported.lease == lease && same_string(follower->reported.value, value.bytes))
        return true;
    replace_string(&follower->reported.value, NULL);
    AUTO_FREE char *key = report_key(follower->app, settings.name);
    struct etcd_transaction write = {0};
    if (!etcd_put(&write, key, value.bytes, 0, error))
        return false;
    follower->reported.value = buffer_take(&value);
    replace_string(&follower->reported.message, message);
    follower->reported.lease = lease;
    follower->reported.revision = write.revision;
    return true;
}

void report_progress(struct follower *follower, const char *state)
{
    AUTO_FREE char *error = NULL;
    report(follower, state, NULL, &error);
}

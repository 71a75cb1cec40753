#include "plugins/fleet/follower.h"
#include "plugins/fleet/presence.h"
#include "plugins/fleet/settings.h"

char *report_key(const char *app, const char *node)
{
    return format("reports/%s/%s", app, node);
}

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
    AUTO_JSON json_t *value = json_pack(
        "{sIsIsIsIsssoso}", "about", (json_int_t)follower->rollout.announcement.release.number,
        "goal", (json_int_t)follower->goal.number, "accepted", (json_int_t)follower->accepted,
        "release", (json_int_t)follower->running.number, "state", state, "health",
        json_text(string_member(status, "state")), "message", json_text(message));

    /* While the node had no lease, its report may have been taken for a retired node's. */
    int64_t lease = presence_lease();
    if (follower->reported.lease == lease && json_equal(follower->reported.value, value))
        return true;
    json_decref(take_pointer(&follower->reported.value));
    AUTO_FREE char *key = report_key(follower->app, settings.name);
    AUTO_OUTCOME struct outcome write = {0};
    if (!transact(NULL, do_put(key, value, 0), &write, error))
        return false;
    follower->reported.value = take_pointer(&value);
    follower->reported.lease = lease;
    follower->reported.revision = write.revision;
    return true;
}

void report_progress(struct follower *follower, const char *state)
{
    AUTO_FREE char *error = NULL;
    report(follower, state, NULL, &error);
}

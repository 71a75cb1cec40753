/* One release, on one node, from the store to the end of its probation. */
#include "plugins/fleet/follower.h"

#define HOLD_TEXT "The fleet is updating this source.\n"

static bool is_held_by_another(const struct release_staging *staging, char **why)
{
    local_drop_hold(staging->app);
    AUTO_JSON json_t *status = local_status(staging->app, NULL);
    if (is_on_hold(status, why))
        return true;
    AUTO_BUFFER struct buffer content = {0};
    if (read_file(staging->source, HOLD_FILE, strlen(HOLD_TEXT), &content)
            ? same_string(content.bytes, HOLD_TEXT)
            : errno == ENOENT)
        return false;
    set_error(why, "the source has a " HOLD_FILE " file");
    return true;
}

/* A hold ends with the process that took it. The file also keeps molt from a source that a crash
 * has left half updated. It comes in by rename, so that it is never there without its text. */
static bool put_hold_file(const struct release_staging *staging, char **error)
{
    const char *partial = HOLD_FILE ".fleet";
    unlinkat(staging->source, partial, 0);
    AUTO_CLOSE int fd =
        openat(staging->source, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (fd >= 0 && write_all(fd, HOLD_TEXT, strlen(HOLD_TEXT)) &&
            renameat(staging->source, partial, staging->source, HOLD_FILE) == 0) ||
           FAIL(error, "cannot write in the source %s: %m", staging->paths.source);
}

/* Ends the fleet's hold with a deploy. That also fails if molt shuts down meanwhile, say, which is
 * no fault of the release. */
static enum deploy_result try_swap(const char *app, json_t **status, char **why)
{
    json_decref(take_pointer(status));
    AUTO_JSON json_t *before = last_rejection(app);
    if (local_release(app, true, status, why)) {
        AUTO_JSON json_t *after = last_rejection(app);
        return before && json_is_object(after) && !json_equal(before, after) ? REJECTED : POSTPONED;
    }
    if (is_stopped(*status))
        return UNTRIED;
    if (is_on_hold(*status, why))
        return POSTPONED;
    if (string_member(*status, "snapshot"))
        return GOES_ON;
    set_error(why, "molt did not deploy it");
    return POSTPONED;
}

/* Once the source has the release, molt may run it at any moment. So the turn is kept for as long
 * as the deploy is put off, unless the app is stopped. */
static enum deploy_result swap(struct follower *follower, json_t **status, char **why)
{
    const char *app = follower->app;
    AUTO_RETRY struct fleet_retry retry = {.subject = app};
    enum deploy_result result = try_swap(app, status, why);
    while (result == POSTPONED) {
        AUTO_FREE char *error = NULL;
        AUTO_JSON json_t *now = local_status(app, &error);
        if (is_stopped(now))
            break;
        report(follower, "deploying", *why, &error);
        retry_later(&retry, *why);
        replace_string(why, NULL);
        if (is_overtaken(follower))
            return OVERTAKEN;
        result = local_hold(app, why) ? try_swap(app, status, why) : POSTPONED;
    }
    return result;
}

static bool update_source(const struct release_staging *staging, const json_t *status, char **why)
{
    if (!put_hold_file(staging, why) ||
        !staging_apply(staging, string_member(status, "snapshot"), why))
        return false;
    unlinkat(staging->source, HOLD_FILE, 0);
    return true;
}

/* As after a rejection: molt has kept the release, or gone back to it, and the source has not. */
static bool only_source_differs(const struct follower *follower,
                                const struct fleet_release *release, const json_t *status)
{
    return follower->snapshot && status_says(status, "snapshot", follower->snapshot) &&
           status_says(status, "last_good", follower->snapshot) &&
           same_archive(release, &follower->running) && !source_has(follower->app, release);
}

static enum deploy_result install(struct follower *follower, const struct release_staging *staging,
                                  json_t **status, char **why)
{
    AUTO_JSON json_t *before = local_status(staging->app, why);
    if (!before || is_held_by_another(staging, why))
        return POSTPONED;
    /* Asked to deploy, molt would swap the release for itself. Left to notice, it does nothing. */
    if (only_source_differs(follower, staging->release, before)) {
        *status = json_incref(before);
        return update_source(staging, before, why) ? GOES_ON : REFUSED;
    }
    if (!local_hold(staging->app, why))
        return POSTPONED;
    if (update_source(staging, before, why))
        return swap(follower, status, why);
    local_drop_hold(staging->app);
    return REFUSED;
}

static enum deploy_result judge_probation(const json_t *began, const json_t *now, char **why)
{
    const char *snapshot = string_member(began, "snapshot"), *live = string_member(now, "snapshot");
    const char *last_error = string_member(now, "last_error");
    if (status_says(now, "last_good", snapshot))
        return PASSED;
    if (is_stopped(now))
        return UNTRIED;
    if (integer_member(now, "restarts") <= integer_member(began, "restarts") &&
        !status_says(now, "state", "failed") && (!live || same_string(live, snapshot)))
        return GOES_ON;
    set_error(why, "it failed on probation: %s", last_error ? last_error : "it was replaced");
    return REJECTED;
}

static enum deploy_result await_probation(struct follower *follower, const json_t *began,
                                          char **why)
{
    for (;; await_wake(NEVER)) {
        AUTO_JSON json_t *now = local_status(follower->app, NULL);
        enum deploy_result result = now ? judge_probation(began, now, why) : GOES_ON;
        if (result != GOES_ON)
            return result;
        if (is_overtaken(follower))
            return OVERTAKEN;
        report_progress(follower, "probation");
    }
}

enum deploy_result deploy(struct follower *follower, enum deploy_purpose purpose, char **why)
{
    const struct fleet_release *release = purpose == RESTORE ? &follower->running : &follower->goal;
    AUTO_STAGING struct release_staging staging;
    enum deploy_result result = staging_open(&staging, follower->app, release, why);
    if (result != GOES_ON)
        return result;
    if (is_held_by_another(&staging, why))
        return POSTPONED;
    if (!staging_unpack(&staging, why))
        return REFUSED;
    if (purpose != RESTORE && !await_turn(follower))
        return OVERTAKEN;

    AUTO_JSON json_t *status = NULL;
    if (purpose != RESTORE)
        report_progress(follower, "deploying");
    result = install(follower, &staging, &status, why);
    if (result == GOES_ON)
        result = purpose == ROLL_OUT ? await_probation(follower, status, why) : PASSED;
    if (result == PASSED && purpose != RESTORE)
        replace_string(&follower->snapshot, string_member(status, "snapshot"));
    return result;
}

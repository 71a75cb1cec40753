#include "plugins/fleet/follower.h"

#define TOPIC "following"

struct follower *follower_open(const char *app, char **error)
{
    AUTO_JSON json_t *notes = notes_load(app, TOPIC, error);
    if (!notes)
        return NULL;
    struct follower *follower = NEW(struct follower);
    follower->app = app;
    follower->accepted = integer_member(notes, "accepted");
    follower->signature = copy_string(string_member(notes, "signature"));
    follower->phase = phase_named(string_member(notes, "phase"));
    release_from_json(json_object_get(notes, "running"), &follower->running);
    follower->snapshot = copy_string(string_member(notes, "snapshot"));
    follower->rejected = (struct failed_release){integer_member(notes, "rejected"),
                                                 copy_string(string_member(notes, "rejection"))};
    return follower;
}

static bool save(struct follower *follower, char **error)
{
    if (!follower->unsaved)
        return true;
    AUTO_BUFFER struct buffer notes = new_object();
    add_number_member(&notes, "accepted", follower->accepted);
    add_text_member(&notes, "signature", follower->signature);
    add_text_member(&notes, "phase", phase_names[follower->phase]);
    add_release_member(&notes, "running", &follower->running);
    add_text_member(&notes, "snapshot", follower->snapshot);
    add_number_member(&notes, "rejected", follower->rejected.number);
    add_text_member(&notes, "rejection", follower->rejected.why);
    follower->unsaved = !notes_save(follower->app, TOPIC, finish_object(&notes), error);
    return !follower->unsaved;
}

static void set_failed(struct failed_release *failed, int64_t number, const char *why)
{
    failed->number = number;
    replace_string(&failed->why, why);
}

/* The phase is not signed, so a roll-out that was seen to end is never opened again. */
static void keep_final_phase(const struct follower *follower, struct rollout *rollout)
{
    if (follower->phase >= PHASE_COMPLETE &&
        same_string(rollout->announcement.signature, follower->signature))
        rollout->phase = follower->phase;
}

bool is_overtaken(const struct follower *follower)
{
    AUTO_ROLLOUT struct rollout now = {0};
    rollout_in_mirror(&now, follower->app);
    keep_final_phase(follower, &now);
    return is_stopping() || !same_string(now.announcement.signature, follower->signature) ||
           rollout_goal(&now).number != follower->goal.number;
}

static bool accept_rollout(struct follower *follower, char **refusal)
{
    struct rollout *rollout = &follower->rollout;
    const struct announcement *announcement = &rollout->announcement;
    if (!announcement_verify(rollout->value, cluster.prefix, follower->app, &settings.public_keys,
                             refusal) ||
        !announcement_is_fresh(announcement, follower->accepted, follower->signature, refusal))
        return false;
    keep_final_phase(follower, rollout);
    if (announcement->release.number != follower->accepted) {
        follower->accepted = announcement->release.number;
        replace_string(&follower->signature, announcement->signature);
        set_failed(&follower->rejected, 0, NULL);
        set_failed(&follower->refused, 0, NULL);
        follower->unsaved = true;
    }
    follower->unsaved |= follower->phase != rollout->phase && !rollout_is_open(rollout);
    follower->phase = rollout->phase;
    follower->goal = rollout_goal(rollout);
    return true;
}

static bool has_goal(const struct follower *follower)
{
    const struct fleet_release *goal = &follower->goal;
    if (follower->phase != PHASE_REJECTED)
        return follower->running.number == goal->number;
    return !goal->number ||
           (same_archive(&follower->running, goal) && source_has(follower->app, goal));
}

static const struct failed_release *failure_at_goal(const struct follower *follower)
{
    if (follower->rejected.number && follower->rejected.number == follower->goal.number)
        return &follower->rejected;
    if (follower->refused.number && follower->refused.number == follower->goal.number)
        return &follower->refused;
    return NULL;
}

/* An app that is stopped cannot be the canary, and is not to start on what no canary has tried. */
static bool skips_canary(const struct follower *follower)
{
    AUTO_JSON json_t *status =
        follower->phase == PHASE_CANARY ? local_status(follower->app, NULL) : NULL;
    return is_stopped(status) && status_says(status, "note", NULL);
}

static bool deploy_goal(struct follower *follower, char **error)
{
    const struct fleet_release *goal = &follower->goal;
    if (!leave_queue(follower, error) || !save(follower, error))
        return false;
    AUTO_FREE char *why = NULL;
    enum deploy_purpose purpose = follower->phase == PHASE_REJECTED ? ROLL_BACK : ROLL_OUT;
    enum deploy_result result = deploy(follower, purpose, &why);
    if (result == POSTPONED) {
        if (leave_queue(follower, error))
            report(follower, "waiting", why, error);
        return FAIL(error, "%s", why);
    }
    if (result == UNTRIED && skips_canary(follower))
        result = OVERTAKEN; /* a canary that was stopped has proved nothing */
    if (result == PASSED || result == UNTRIED) {
        note("%s: release %jd is deployed", follower->app, (intmax_t)goal->number);
        follower->running = *goal;
        if (result == UNTRIED)
            replace_string(&follower->snapshot, NULL);
    } else if (result != OVERTAKEN) {
        note("%s: release %jd is %s: %s", follower->app, (intmax_t)goal->number,
             result == REJECTED ? "rejected" : "refused", why);
        set_failed(result == REJECTED ? &follower->rejected : &follower->refused, goal->number,
                   why);
    }
    follower->unsaved = true;
    wake_threads(); /* to go on from how things stand by now */
    return result != REJECTED || save(follower, error);
}

/* Before the turn is given up, so that the next node finds the roll-out stopped. */
static bool write_verdict(const struct follower *follower, char **error)
{
    const struct rollout *rollout = &follower->rollout;
    if (follower->rejected.number == follower->accepted)
        return rollout_advance(follower->app, rollout, PHASE_REJECTED, settings.name,
                               follower->rejected.why, error);
    return follower->running.number != follower->accepted || !follower->snapshot ||
           rollout_advance(follower->app, rollout, PHASE_ROLLING, settings.name, NULL, error);
}

static bool restore_source(struct follower *follower, char **error)
{
    if (!failure_at_goal(follower) || !follower->running.number ||
        follower->restored == follower->accepted || source_has(follower->app, &follower->running))
        return true;
    AUTO_FREE char *why = NULL;
    enum deploy_result result = deploy(follower, RESTORE, &why);
    if (result != POSTPONED && result != OVERTAKEN)
        follower->restored = follower->accepted;
    return !why || FAIL(error, "cannot put release %jd back in the source: %s",
                        (intmax_t)follower->running.number, why);
}

static bool report_result(struct follower *follower, char **error)
{
    const struct failed_release *failed = failure_at_goal(follower);
    if (failed)
        return report(follower, failed == &follower->rejected ? "rejected" : "refused", failed->why,
                      error);
    if (!has_goal(follower))
        return report(follower, "skipped", "the app is stopped, so it waits for a canary", error);
    if (follower->goal.number && follower->running.number != follower->goal.number) {
        follower->running = follower->goal;
        follower->unsaved = true;
    }
    return report(follower, "current", NULL, error);
}

static bool finish_goal(struct follower *follower, char **error)
{
    bool told = write_verdict(follower, error) && leave_queue(follower, error);
    bool restored = restore_source(follower, error);
    bool tidy = !follower->unsaved;
    if (!save(follower, error) || !told || !report_result(follower, error))
        return false;
    if (!tidy)
        prune_archives(follower->app, &follower->running, &follower->rollout.announcement);
    return restored;
}

static bool follow(void *context, char **error)
{
    struct follower *follower = context;
    bool connected = mirror_lock()->entries && presence_lease();
    mirror_unlock();
    if (!connected)
        return save(follower, error);
    rollout_in_mirror(&follower->rollout, follower->app);
    AUTO_FREE char *refusal = NULL;
    if (!follower->rollout.value || !accept_rollout(follower, &refusal)) {
        if (refusal &&
            !(follower->reported.value && same_string(refusal, follower->reported.message)))
            note("%s: refused: %s", follower->app, refusal);
        follower->goal = rollout_goal(&follower->rollout);
        return leave_queue(follower, error) && save(follower, error) &&
               report(follower, refusal ? "refused" : "idle", refusal, error);
    }
    if (has_goal(follower) || failure_at_goal(follower) || skips_canary(follower))
        return finish_goal(follower, error);
    return deploy_goal(follower, error);
}

void follower_run(void *context)
{
    const struct follower *follower = context;
    repeat_step(follower->app, follow, context);
}

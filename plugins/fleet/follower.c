#include "plugins/fleet/follower.h"

#include "plugins/fleet/net/threads.h"
#include "plugins/fleet/presence.h"
#include "plugins/fleet/settings.h"
#include "plugins/fleet/staging.h"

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
    follower->rejected = (struct setback){integer_member(notes, "rejected"),
                                          copy_string(string_member(notes, "rejection"))};
    return follower;
}

static bool save(struct follower *follower, char **error)
{
    if (!follower->unsaved)
        return true;
    json_t *notes = json_pack(
        "{sIsosssososIso}", "accepted", (json_int_t)follower->accepted, "signature",
        json_text(follower->signature), "phase", phase_names[follower->phase], "running",
        release_to_json(&follower->running), "snapshot", json_text(follower->snapshot), "rejected",
        (json_int_t)follower->rejected.number, "rejection", json_text(follower->rejected.why));
    follower->unsaved = !notes_save(follower->app, TOPIC, notes, error);
    return !follower->unsaved;
}

static void set_setback(struct setback *setback, int64_t number, const char *why)
{
    setback->number = number;
    replace_string(&setback->why, why);
}

/* The phase is not signed, so a roll-out that was seen to end is never opened again. */
static void hold_to_ending(const struct follower *follower, struct rollout *rollout)
{
    if (follower->phase >= PHASE_COMPLETE &&
        same_string(rollout->announcement.signature, follower->signature))
        rollout->phase = follower->phase;
}

bool is_overtaken(const struct follower *follower)
{
    AUTO_ROLLOUT struct rollout now = {0};
    rollout_in_mirror(&now, follower->app);
    hold_to_ending(follower, &now);
    return is_stopping() || !same_string(now.announcement.signature, follower->signature) ||
           rollout_goal(&now).number != follower->goal.number;
}

static bool accept_rollout(struct follower *follower, char **refusal)
{
    struct rollout *rollout = &follower->rollout;
    const struct announcement *announcement = &rollout->announcement;
    if (!announcement_verify(rollout->value, audience_of(follower->app), &settings.public_keys,
                             refusal) ||
        !announcement_is_fresh(announcement, follower->accepted, follower->signature, refusal))
        return false;
    hold_to_ending(follower, rollout);
    if (announcement->release.number != follower->accepted) {
        follower->accepted = announcement->release.number;
        replace_string(&follower->signature, announcement->signature);
        set_setback(&follower->rejected, 0, NULL);
        set_setback(&follower->refused, 0, NULL);
        follower->unsaved = true;
    }
    follower->unsaved |= follower->phase != rollout->phase && !rollout_is_open(rollout);
    follower->phase = rollout->phase;
    follower->goal = rollout_goal(rollout);
    return true;
}

static bool has_goal(const struct follower *follower)
{
    const struct release *goal = &follower->goal;
    if (follower->phase != PHASE_REJECTED)
        return follower->running.number == goal->number;
    return !goal->number ||
           (same_archive(&follower->running, goal) && source_has(follower->app, goal));
}

static const struct setback *setback_at_goal(const struct follower *follower)
{
    if (follower->rejected.number && follower->rejected.number == follower->goal.number)
        return &follower->rejected;
    if (follower->refused.number && follower->refused.number == follower->goal.number)
        return &follower->refused;
    return NULL;
}

/* An app that is stopped cannot be the canary, and is not to start on what no canary has tried. */
static bool sits_out(const struct follower *follower)
{
    AUTO_FREE char *error = NULL;
    AUTO_JSON json_t *status =
        follower->phase == PHASE_CANARY ? local_status(follower->app, &error) : NULL;
    return is_stopped(status) && status_says(status, "note", NULL);
}

static bool pursue_goal(struct follower *follower, char **error)
{
    const struct release *goal = &follower->goal;
    if (!leave_queue(follower, error) || !save(follower, error))
        return false;
    AUTO_FREE char *snapshot = NULL;
    AUTO_FREE char *why = NULL;
    enum errand errand = follower->phase == PHASE_REJECTED ? ROLL_BACK : ROLL_OUT;
    enum result result = deploy(follower, goal, errand, &snapshot, &why);
    if (result == POSTPONED) {
        if (leave_queue(follower, error))
            report(follower, "waiting", why, error);
        return FAIL(error, "%s", why);
    }
    if (result == UNTRIED && sits_out(follower))
        result = OVERTAKEN; /* a canary that was stopped has proved nothing */
    if (result == PASSED || result == UNTRIED) {
        note("%s: release %jd is deployed", follower->app, (intmax_t)goal->number);
        follower->running = *goal;
        replace_string(&follower->snapshot, snapshot);
    } else if (result != OVERTAKEN) {
        note("%s: release %jd is %s: %s", follower->app, (intmax_t)goal->number,
             result == REJECTED ? "rejected" : "refused", why);
        set_setback(result == REJECTED ? &follower->rejected : &follower->refused, goal->number,
                    why);
    }
    follower->unsaved = true;
    ring(); /* to go on from how things stand by now */
    return result != REJECTED || save(follower, error);
}

/* Before the turn is given up, so that the next node finds the roll-out stopped. */
static bool tell_verdict(const struct follower *follower, char **error)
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
    if (!setback_at_goal(follower) || !follower->running.number ||
        follower->restored == follower->accepted || source_has(follower->app, &follower->running))
        return true;
    AUTO_FREE char *snapshot = NULL;
    AUTO_FREE char *why = NULL;
    enum result result = deploy(follower, &follower->running, RESTORE, &snapshot, &why);
    if (result != POSTPONED && result != OVERTAKEN)
        follower->restored = follower->accepted;
    return !why || FAIL(error, "cannot put release %jd back in the source: %s",
                        (intmax_t)follower->running.number, why);
}

static bool report_outcome(struct follower *follower, char **error)
{
    const struct setback *setback = setback_at_goal(follower);
    if (setback)
        return report(follower, setback == &follower->rejected ? "rejected" : "refused",
                      setback->why, error);
    if (!has_goal(follower))
        return report(follower, "skipped", "the app is stopped, so it waits for a canary", error);
    if (follower->goal.number && follower->running.number != follower->goal.number) {
        follower->running = follower->goal;
        follower->unsaved = true;
    }
    return report(follower, "current", NULL, error);
}

static bool conclude(struct follower *follower, char **error)
{
    bool told = tell_verdict(follower, error) && leave_queue(follower, error);
    bool restored = restore_source(follower, error);
    bool tidy = !follower->unsaved;
    if (!save(follower, error) || !told || !report_outcome(follower, error))
        return false;
    if (!tidy)
        prune_archives(follower->app, &follower->running, &follower->rollout.announcement);
    return restored;
}

static bool follow(struct follower *follower, char **error)
{
    bool in_touch = mirror_lock()->entries && presence_lease();
    mirror_unlock();
    if (!in_touch)
        return save(follower, error);
    rollout_in_mirror(&follower->rollout, follower->app);
    AUTO_FREE char *refusal = NULL;
    if (!follower->rollout.value || !accept_rollout(follower, &refusal)) {
        if (refusal && !same_string(refusal, string_member(follower->reported.value, "message")))
            note("%s: refused: %s", follower->app, refusal);
        follower->goal = rollout_goal(&follower->rollout);
        return leave_queue(follower, error) && save(follower, error) &&
               report(follower, refusal ? "refused" : "idle", refusal, error);
    }
    if (has_goal(follower) || setback_at_goal(follower) || sits_out(follower))
        return conclude(follower, error);
    return pursue_goal(follower, error);
}

void follower_run(void *context)
{
    struct follower *follower = context;
    AUTO_RETRY struct retry retry = {.subject = follower->app};
    while (!is_stopping()) {
        AUTO_FREE char *error = NULL;
        if (follow(follower, &error)) {
            retry_reset(&retry);
            await_ring(NEVER);
        } else {
            retry_later(&retry, error);
        }
    }
}

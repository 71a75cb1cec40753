#include "plugins/fleet/survey.h"

#include <string.h>

#include "plugins/fleet/follower.h"
#include "plugins/fleet/release/tree.h"

/* Reports are not signed, and must not be able to use the numbers up. */
#define HIGHEST_BELIEVED INT32_MAX

static struct strings names_below(const struct view *view, const char *directory)
{
    struct strings names = {0};
    const char *key;
    const json_t *entry;
    json_object_foreach (view->entries, key, entry)
        if (after_prefix(key, directory))
            strings_push(
                &names, copy_bytes(key + strlen(directory), strcspn(key + strlen(directory), "/")));
    paths_sort(&names);
    return names;
}

static struct strings reporters(const struct view *view, const char *app)
{
    AUTO_FREE char *directory = report_key(app, "");
    return names_below(view, directory);
}

static const json_t *report_of(const struct view *view, const char *app, const char *node)
{
    AUTO_FREE char *key = report_key(app, node);
    return view_value(view, key);
}

static bool is_up(const struct view *view, const char *app, const char *node)
{
    AUTO_FREE char *key = format("nodes/%s", node);
    AUTO_STRINGS struct strings apps =
        json_to_strings(json_object_get(view_value(view, key), "follow"));
    return strings_contain(&apps, app);
}

static void count_node(struct tally *tally, const char *node, const json_t *report,
                       const struct rollout *rollout)
{
    tally->up++;
    if (integer_member(report, "about") != rollout->announcement.release.number ||
        integer_member(report, "goal") != rollout_goal(rollout).number)
        return;
    bool current = status_says(report, "state", "current");
    bool failed =
        status_says(report, "state", "refused") || status_says(report, "state", "rejected");
    tally->settled += current || failed ||
                      (rollout->phase == PHASE_CANARY && status_says(report, "state", "skipped"));
    tally->current += current;
    if (failed && tally->failed++ == 0) {
        tally->first_failed = node;
        tally->why = string_member(report, "message");
    }
}

struct tally survey_tally(const struct view *view, const char *app, const struct rollout *rollout)
{
    struct tally tally = {0};
    const char *key;
    const json_t *entry;
    json_object_foreach (view->entries, key, entry) {
        const char *node = after_prefix(key, "nodes/");
        if (node && is_up(view, app, node))
            count_node(&tally, node, report_of(view, app, node), rollout);
    }
    return tally;
}

int64_t survey_highest(const struct view *view, const char *app)
{
    AUTO_STRINGS struct strings nodes = reporters(view, app);
    int64_t highest = 0;
    EACH_STRING (node, &nodes) {
        int64_t accepted = integer_member(report_of(view, app, node), "accepted");
        if (accepted > highest && accepted <= HIGHEST_BELIEVED)
            highest = accepted;
    }
    return highest;
}

void survey_retired(const struct view *view, const char *app, int64_t since, struct strings *keys)
{
    AUTO_STRINGS struct strings nodes = reporters(view, app);
    EACH_STRING (node, &nodes)
        if (!is_up(view, app, node) && integer_member(report_of(view, app, node), "about") < since)
            strings_push(keys, report_key(app, node));
}

struct strings survey_apps(const struct view *view)
{
    struct strings apps = names_below(view, "releases/");
    AUTO_STRINGS struct strings followed = names_below(view, "reports/");
    EACH_STRING (app, &followed)
        strings_add(&apps, app);
    paths_sort(&apps);
    return apps;
}

static json_t *number_or_null(int64_t number)
{
    return number > 0 ? json_integer(number) : json_null();
}

static json_t *text_member(const json_t *object, const char *name)
{
    return json_text(string_member(object, name));
}

static json_t *node_status(const struct view *view, const char *app, const char *node)
{
    const json_t *report = report_of(view, app, node);
    const json_t *live = is_up(view, app, node) ? report : NULL;
    return json_pack("{sososososo}", "name", json_text(node), "release",
                     number_or_null(integer_member(report, "release")), "state",
                     live ? text_member(live, "state") : json_string("down"), "health",
                     text_member(live, "health"), "message", text_member(live, "message"));
}

json_t *survey_status(const struct view *view, const char *app)
{
    AUTO_ROLLOUT struct rollout rollout = {0};
    rollout_in_view(&rollout, view, app);
    const struct announcement *announcement = &rollout.announcement;
    const struct release *release = &announcement->release;
    json_t *earlier = json_array(), *nodes = json_array();
    for (size_t i = 0; i < announcement->earlier_count; i++)
        json_array_append_new(earlier, json_integer(announcement->earlier[i].number));
    AUTO_STRINGS struct strings names = reporters(view, app);
    EACH_STRING (node, &names)
        json_array_append_new(nodes, node_status(view, app, node));
    bool rejected = rollout.phase == PHASE_REJECTED;
    return json_pack("{sososososososososo}", "name", json_text(app), "release",
                     number_or_null(release->number), "origin", number_or_null(release->origin),
                     "snapshot", json_text(release->number ? release->snapshot : NULL), "phase",
                     json_text(release->number ? phase_names[rollout.phase] : NULL), "rejected_by",
                     text_member(rejected ? rollout.value : NULL, "node"), "rejection",
                     text_member(rollout.value, "message"), "earlier", earlier, "nodes", nodes);
}

static json_t *describe_report(const char *node, const json_t *report)
{
    const char *state = string_member(report, "state"), *message = string_member(report, "message");
    json_int_t release = integer_member(report, "release");
    if (!state || (same_string(state, "waiting") && !message))
        return NULL;
    if (same_string(state, "current"))
        return release ? json_sprintf("%s: has release %lld", node, release) : NULL;
    return json_sprintf("%s: %s%s%s", node, state, message ? ": " : "", message ? message : "");
}

static json_t *progress_lines(const struct view *view, const char *app, int64_t number,
                              int64_t after)
{
    AUTO_STRINGS struct strings nodes = reporters(view, app);
    json_t *lines = json_array();
    EACH_STRING (node, &nodes) {
        AUTO_FREE char *key = report_key(app, node);
        const json_t *report = view_value(view, key);
        if (view_revision(view, key) > after && integer_member(report, "about") == number)
            json_array_append_new(lines, describe_report(node, report));
    }
    return lines;
}

static char *describe_rejection(const struct rollout *rollout, const struct tally *tally)
{
    const char *node = string_member(rollout->value, "node");
    const char *message = string_member(rollout->value, "message");
    intmax_t goal = rollout_goal(rollout).number;
    AUTO_FREE char *sequel =
        goal ? format("%zu of %zu nodes have release %jd", tally->current, tally->up, goal)
             : copy_string("there is no earlier release to return to");
    return format("was rejected by %s, and %s: %s", node ? node : "a node", sequel,
                  message ? message : "it gave no reason");
}

/* NULL while the roll-out goes on. */
static char *describe_ending(const struct rollout *rollout, const struct tally *tally, bool *done)
{
    if (tally->settled < tally->up)
        return NULL;
    if (rollout->phase == PHASE_REJECTED)
        return describe_rejection(rollout, tally);
    if (rollout_is_open(rollout))
        return tally->current || tally->failed
                   ? NULL
                   : copy_string("is announced, but no node that is up runs the app; the first "
                                 "that does will be the canary");
    *done = !tally->failed;
    if (*done)
        return format("is on %zu node%s", tally->current, tally->current == 1 ? "" : "s");
    return format("is on %zu of %zu nodes; not on %s: %s", tally->current, tally->up,
                  tally->first_failed, tally->why ? tally->why : "it gave no reason");
}

json_t *survey_progress(const struct view *view, const char *app, int64_t number, int64_t after)
{
    AUTO_ROLLOUT struct rollout rollout = {0};
    rollout_in_view(&rollout, view, app);
    intmax_t announced = rollout.announcement.release.number;
    if (announced < number)
        return NULL;
    struct tally tally = survey_tally(view, app, &rollout);
    bool done = false;
    AUTO_FREE char *ending = announced > number ? format("was overtaken by release %jd", announced)
                                                : describe_ending(&rollout, &tally, &done);
    AUTO_JSON json_t *lines = progress_lines(view, app, number, after);
    if (!ending && !json_array_size(lines))
        return NULL;
    AUTO_FREE char *message =
        ending ? format("release %jd of %s %s", (intmax_t)number, app, ending) : NULL;
    return json_pack("{sIsOsosb}", "after", (json_int_t)view->revision, "lines", lines, "outcome",
                     json_text(message), "succeeded", done);
}

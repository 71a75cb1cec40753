/* What the nodes' reports add up to. */
#include "plugins/fleet/publisher.h"
#include "plugins/fleet/release/tree.h"

/* Reports are not signed, and must not be able to use the numbers up. */
#define HIGHEST_BELIEVED INT32_MAX

static struct strings names_below(const struct keyspace_view *view, const char *directory)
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

static struct strings reporters(const struct keyspace_view *view, const char *app)
{
    AUTO_FREE char *directory = report_key(app, "");
    return names_below(view, directory);
}

static const json_t *report_of(const struct keyspace_view *view, const char *app, const char *node)
{
    AUTO_FREE char *key = report_key(app, node);
    return view_value(view, key);
}

static bool is_up(const struct keyspace_view *view, const char *app, const char *node)
{
    AUTO_FREE char *key = format("nodes/%s", node);
    AUTO_STRINGS struct strings apps =
        json_to_strings(json_object_get(view_value(view, key), "follow"));
    return strings_contain(&apps, app);
}

static void count_node(struct node_tally *tally, const char *node, const json_t *report,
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

struct node_tally tally_nodes(const struct keyspace_view *view, const char *app,
                              const struct rollout *rollout)
{
    struct node_tally tally = {0};
    const char *key;
    const json_t *entry;
    json_object_foreach (view->entries, key, entry) {
        const char *node = after_prefix(key, "nodes/");
        if (node && is_up(view, app, node))
            count_node(&tally, node, report_of(view, app, node), rollout);
    }
    return tally;
}

int64_t highest_accepted(const struct keyspace_view *view, const char *app)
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

void find_retired_reports(const struct keyspace_view *view, const char *app, int64_t since,
                          struct strings *keys)
{
    AUTO_STRINGS struct strings nodes = reporters(view, app);
    EACH_STRING (node, &nodes)
        if (!is_up(view, app, node) && integer_member(report_of(view, app, node), "about") < since)
            strings_push(keys, report_key(app, node));
}

struct strings list_apps(const struct keyspace_view *view)
{
    struct strings apps = names_below(view, "releases/");
    AUTO_STRINGS struct strings followed = names_below(view, "reports/");
    EACH_STRING (app, &followed)
        strings_add(&apps, app);
    paths_sort(&apps);
    return apps;
}

static void add_release_number(struct buffer *out, const char *name, int64_t number)
{
    add_id_member(out, name, number > 0 ? (uint64_t)number : 0);
}

static void add_node_status(struct buffer *out, const struct keyspace_view *view, const char *app,
                            const char *node)
{
    const json_t *report = report_of(view, app, node);
    const json_t *live = is_up(view, app, node) ? report : NULL;
    open_object(out, NULL);
    add_text_member(out, "name", node);
    add_release_number(out, "release", integer_member(report, "release"));
    add_text_member(out, "state", live ? string_member(live, "state") : "down");
    add_text_member(out, "health", string_member(live, "health"));
    add_text_member(out, "message", string_member(live, "message"));
    close_object(out);
}

void add_rollout_status(struct buffer *out, const struct keyspace_view *view, const char *app)
{
    AUTO_ROLLOUT struct rollout rollout = {0};
    rollout_in_view(&rollout, view, app);
    const struct announcement *announcement = &rollout.announcement;
    const struct fleet_release *release = &announcement->release;
    bool rejected = rollout.phase == PHASE_REJECTED;
    add_text_member(out, "name", app);
    add_release_number(out, "release", release->number);
    add_release_number(out, "origin", release->origin);
    add_text_member(out, "snapshot", release->number ? release->snapshot : NULL);
    add_text_member(out, "phase", release->number ? phase_names[rollout.phase] : NULL);
    add_text_member(out, "rejected_by", rejected ? string_member(rollout.value, "node") : NULL);
    add_text_member(out, "rejection", string_member(rollout.value, "message"));
    open_array(out, "earlier");
    for (size_t i = 0; i < announcement->earlier_count; i++)
        add_number_member(out, NULL, announcement->earlier[i].number);
    close_array(out);
    open_array(out, "nodes");
    AUTO_STRINGS struct strings nodes = reporters(view, app);
    EACH_STRING (node, &nodes)
        add_node_status(out, view, app, node);
    close_array(out);
}

static void describe_report(struct strings *lines, const char *node, const json_t *report)
{
    const char *state = string_member(report, "state"), *message = string_member(report, "message");
    json_int_t release = integer_member(report, "release");
    if (same_string(state, "current")) {
        if (release)
            strings_push(lines, format("%s: has release %lld", node, release));
    } else if (state && (message || !same_string(state, "waiting"))) {
        strings_push(
            lines, format("%s: %s%s%s", node, state, message ? ": " : "", message ? message : ""));
    }
}

static void describe_reports(struct strings *lines, const struct keyspace_view *view,
                             const char *app, int64_t number, int64_t after)
{
    AUTO_STRINGS struct strings nodes = reporters(view, app);
    EACH_STRING (node, &nodes) {
        AUTO_FREE char *key = report_key(app, node);
        const json_t *report = view_value(view, key);
        if (view_revision(view, key) > after && integer_member(report, "about") == number)
            describe_report(lines, node, report);
    }
}

static char *describe_rejection(const struct rollout *rollout, const struct node_tally *tally)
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
static char *describe_ending(const struct rollout *rollout, const struct node_tally *tally,
                             bool *done)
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

bool describe_progress(struct rollout_progress *progress, const struct keyspace_view *view,
                       const char *app, int64_t number)
{
    AUTO_ROLLOUT struct rollout rollout = {0};
    rollout_in_view(&rollout, view, app);
    intmax_t announced = rollout.announcement.release.number;
    if (announced < number)
        return false;
    struct node_tally tally = tally_nodes(view, app, &rollout);
    AUTO_FREE char *ending = announced > number
                                 ? format("was overtaken by release %jd", announced)
                                 : describe_ending(&rollout, &tally, &progress->succeeded);
    if (ending)
        progress->ending = format("release %jd of %s %s", (intmax_t)number, app, ending);
    describe_reports(&progress->lines, view, app, number, progress->after);
    if (ending || progress->lines.count)
        progress->after = view->revision;
    return true;
}

/* What the nodes' reports add up to. */
#pragma once

#include "plugins/fleet/rollout.h"

struct tally {
    size_t up;                      /* nodes that follow the app, and have a lease */
    size_t settled;                 /* those of them with nothing left to do for this roll-out */
    size_t current;                 /* those that run its goal */
    size_t failed;                  /* those that refused or rejected its goal */
    const char *first_failed, *why; /* borrowed from the view */
};

struct tally survey_tally(const struct view *view, const char *app, const struct rollout *rollout);
/* The highest number that a node says it has accepted. */
int64_t survey_highest(const struct view *view, const char *app);
/* Adds the keys of the reports of nodes that are down, and last knew of a release before `since`.
 */
void survey_retired(const struct view *view, const char *app, int64_t since, struct strings *keys);

/* The apps that have a release or a node, in order. */
struct strings survey_apps(const struct view *view);
/* One app's part of `molt fleet status`. */
json_t *survey_status(const struct view *view, const char *app);
/* How the roll-out of release `number` goes, with a line for each report since the revision
 * `after`. NULL while there is nothing to say. */
json_t *survey_progress(const struct view *view, const char *app, int64_t number, int64_t after);

/* What the files of the real world share. Each implements a section of core/world.h. */
#pragma once

#include "supervisor/launch/lookup.h"
#include "supervisor/process/tree.h"

/* users.c: for the app itself, where it has no generation to go by. NULL if app_advance follows.
 * Its settings must be ones for which lookup_takes_time. */
const struct lookup *app_lookup(struct app *app, const char *snapshot);
/* What is launched next looks its user up anew. */
void forget_user(struct generation *generation);
/* A candidate that ran as another user took it over. */
void return_data_directory(struct generation *live);

/* runner_orders.c: whether it is a runner, which takes `load`, `start` and `stop` as orders. */
bool is_runner(const struct domain *domain);
/* Sends the one that its state calls for. */
void send_next_order(struct domain *domain, const char *why_stop);

/* held_runner.c: ends the held runner once the app is told to stop. */
void review_held(struct app *app);
/* snapshots.c */
void link_current(const struct generation *live);

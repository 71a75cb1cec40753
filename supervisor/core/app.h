/* What molt does, with none of how: no system call and no clock. Facts come in through the
 * functions below, and actions go out through world.h.
 *
 * An app has at most one *live* generation and one *candidate*. A swap makes a candidate, takes it
 * through the stages of enum stage, and *retires* the old generation once the new one is ready.
 * Starting, deploying, recycling, rolling back and changing settings differ only in their cause.
 *
 * A verb or a fact is recorded, and then app_advance applies the rules until nothing is left to
 * do. Rules read state, not history, so an app that was saved and loaded again simply goes on.
 * Read source.c, deploy.c and swap.c first, in that order. */
#pragma once

#include "base/failure.h"
#include "supervisor/core/model.h"

/* ---- Life ---- */

/* It does nothing until app_apply or app_resume. */
struct app *app_new(struct settings *settings);
/* Out of every other app's neighbours. What it still has in the world is the world's to end. */
void app_free(struct app *app);
void app_advance(struct app *app);

void app_needs(struct app *app, struct app *other);
/* Empties the app's own lists of neighbours. */
void app_forget_neighbours(struct app *app);

/* ---- Verbs. A waiter, which may be NULL, is answered once, perhaps before the verb returns. */

/* The config names it, with these settings. True if they are news, for app_apply. */
bool app_declare(struct app *app, const struct settings *settings);
/* Swaps to these settings or, if the app is new, starts it or not as its `start` says. */
void app_apply(struct app *app, struct settings *settings, struct waiter *waiter);
/* For the next generation, whenever one begins. The source must be the same. */
void app_adopt_settings(struct app *app, struct settings *settings);
void app_remove(struct app *app, struct waiter *waiter);
/* Stops it once the apps that come after it are down. */
void app_leave(struct app *app);

void app_start(struct app *app, struct waiter *waiter);
void app_stop(struct app *app, struct waiter *waiter);
void app_restart(struct app *app, struct waiter *waiter);
/* Deploys the source as it is, whole or not. */
void app_reload(struct app *app, bool force, struct waiter *waiter);
void app_recycle(struct app *app, const char *why, struct waiter *waiter);
/* `snapshot` is the start of an id, or NULL for the one before the live one. */
void app_rollback(struct app *app, const char *snapshot, bool force, struct waiter *waiter);

/* Holds nest, and while there is one the source is not whole. When the last has `succeeded`, the
 * source is deployed at once; otherwise its changes wait for the next one. */
void app_hold(struct app *app);
void app_end_hold(struct app *app, bool succeeded, struct waiter *waiter);

/* ---- Facts ---- */

/* world_source_changes or world_source_view may have something new to tell. */
void app_source_touched(struct app *app);
void app_snapshot_taken(struct app *app, const char *snapshot);
void app_snapshot_failed(struct app *app, const struct failure *failure);
/* The copy gave way to someone who is writing in the source. */
void app_snapshot_met_writer(struct app *app, const char *why);

void app_check_passed(struct app *app, unsigned check, const char *run_directory);
/* A snapshot that is `damaged` must never run. */
void app_check_failed(struct app *app, unsigned check, bool damaged, const struct failure *failure);

void app_client_came(struct app *app);
/* Whoever has the slot has shut one of its sockets down, and hears nobody there. */
void app_socket_shut_down(struct app *app, int slot);

void domain_loaded(struct domain *domain);
void domain_ready(struct domain *domain);
/* Its process never came, through no fault of the app's. Another domain is launched. */
void domain_withdraw(struct domain *domain);
/* It still runs, but is of no use. */
void domain_unhealthy(struct domain *domain, const struct failure *failure);
/* For a domain that is running. `failure` is NULL if it passed. */
void domain_health_checked(struct domain *domain, const struct failure *failure);
/* For the largest of the live generation's running domains. */
void domain_memory_measured(struct domain *domain, uint64_t bytes);
/* Its main process ended, with `status` as a shell gives it, and `how` in words. Calls still in it
 * are the world's to settle first. */
void domain_exited(struct domain *domain, int status, const char *how, bool left_children);
/* After domain_exited, when nothing that it started is left. Frees it. */
void domain_gone(struct domain *domain);

/* ---- Calls. Each ends in exactly one of call_finished, call_withdraw and world_refuse. ---- */

void app_call(struct app *app, struct call *call);
/* Puts it in that very domain, for the world to deliver. */
void call_place(struct call *call, struct domain *domain);
void call_finished(struct call *call);
void call_withdraw(struct call *call);
/* Its domain ended without reading it, so it may wait for another. Tell of the last one first. */
void call_unread(struct call *call);

/* ---- Questions ---- */

enum app_state app_state(const struct app *app);
bool app_is_down(const struct app *app);
/* Whether it is meant to go on: not stopped, and not being shut down. */
bool app_is_staying(const struct app *app);
/* The first app that it still waits for, or NULL. */
const struct app *app_blocker(const struct app *app);
/* The app whose source and snapshots these settings of `app` run; NULL if that one is gone. */
struct app *app_leader(struct app *app, const struct settings *settings);
/* Whether a call would have to wait, as it does in the gap of a swap. */
bool app_keeps_calls_waiting(const struct app *app);
struct domain *find_domain(const struct app *app, uint64_t id);
/* False where another instance's health check stands for this one's. */
bool domain_needs_health_check(const struct domain *domain);

bool has_snapshots(const struct settings *settings);

/* ---- Releases ---- */

#define AUTO_RELEASE __attribute__((cleanup(release_clear)))

void release_set(struct release *release, const char *snapshot, struct settings *settings);
void release_copy(struct release *release, const struct release *from);
void release_clear(struct release *release);
bool release_equal(const struct release *a, const struct release *b);

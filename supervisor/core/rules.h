/* What the core's files share. Each `advance_` function is one of app_advance's rules. */
#pragma once

#include "supervisor/core/world.h"

/* ---- app.c ---- */

/* Whether `time` has come. If not, the app is woken when it does: this is the only timer. */
bool due(struct app *app, millis time);
/* `delay` from now; NEVER stays NEVER. */
millis from_now(millis delay);
/* `generation` and `domain` may be NULL. */
void report(struct app *app, enum event_kind kind, const struct generation *generation,
            const struct domain *domain, const char *message);
/* Retires every generation, and drops the plans for another. */
void retire_all(struct app *app, const char *why);

/* ---- verbs.c ---- */

void add_waiter(struct app *app, struct waiter *waiter, enum wait wait);
void move_waiters(struct app *app, enum wait from, enum wait to);
void answer_waiters(struct app *app, enum wait wait, const char *failure);
/* `waiter` may be NULL. */
void answer_waiter(struct app *app, struct waiter *waiter, const char *failure);
/* Makes the request, has the waiter wait for what comes of it, and advances. */
void await_deploy(struct app *app, struct snapshot_request request, struct waiter *waiter);
void want_app(struct app *app);
void stop_app(struct app *app, const char *why);

/* ---- source.c, self_trigger.c ---- */

void advance_source(struct app *app);
void note_changes(struct app *app);
void end_hold(struct app *app, bool succeeded);
/* Whether a snapshot that began now is known to get half a deploy. */
bool source_is_half_written(struct app *app);
/* Whether the changes last covered were only quiet, not whole, and more have come since. */
bool quiet_was_broken(struct app *app);
/* A snapshot begins, and covers every change so far. */
void cover_changes(struct app *app);
/* Acts as if there were a change, for when one may have been missed. */
void look_again(struct app *app);

void advance_self_trigger(struct app *app);
/* How much longer the pending change must wait. */
millis self_trigger_delay(struct app *app);
/* The pending change becomes a deploy. */
void score_deploy(struct app *app);

/* ---- deploy.c, follow.c ---- */

void request_snapshot(struct app *app, struct snapshot_request request);
void advance_deploy(struct app *app);

/* NULL if there is none, with the reason. */
const char *leaders_snapshot(struct app *app, struct failure *failure);
struct check_request plan_check(const struct generation *generation);
void tell_followers(const struct app *leader);
void advance_pruning(struct app *app);

/* ---- swap.c, live.c, recycle.c, ports.c, retire.c ---- */

struct generation *begin_swap(struct app *app, const struct release *release, enum cause cause,
                              const char *why);
void overtake_candidate(struct app *app);
void advance_candidate(struct app *app);
/* Whether the live generation must make way for the candidate before that can start. */
bool live_must_yield(const struct app *app);

void advance_live(struct app *app);
void advance_recycling(struct app *app);

void advance_ports(struct app *app);
void advance_demand(struct app *app);
void close_ports(struct app *app);
void end_dormancy(struct app *app);

/* Takes it out of `*role`, which may hold NULL. */
void retire(struct generation **role, const char *why);
void advance_retired(struct app *app);
void advance_backlog(struct app *app);
size_t count_retired(const struct app *app);

/* ---- failure.c ---- */

/* A domain ended, or must, without having been told to. */
void domain_failed(struct domain *domain, enum event_kind kind, int status,
                   const struct failure *failure);
void reject_candidate(struct app *app, int status, const struct failure *failure);
/* Counts a failure, and puts the next launch off or gives up. */
void back_off(struct app *app, int status, const char *why);
/* Nothing runs, and the attempt to change that has failed. */
void start_failed(struct app *app, int status, const char *why);
void reset_backoff(struct app *app);
/* Records why the source does not run. */
void refuse_source(struct app *app, const struct failure *failure);
void advance_retry(struct app *app);
void advance_finished(struct app *app);

/* ---- generation.c, domain.c ---- */

struct generation *generation_new(struct app *app, const struct release *release, enum cause cause);
/* With its domains. */
void generation_free(struct generation *generation);
unsigned count_domains(const struct generation *generation, enum domain_state state);
unsigned wanted_instances(const struct generation *generation);
/* It is not to be restarted, and its instance number is not given out again. */
void finish_instance(const struct domain *domain, int status);
bool has_active_domain(const struct generation *generation);
bool others_active(const struct generation *generation);
/* These may fail, and so retire the generation. The first tells whether it is fit to launch; if
 * that is not known, it is being found out. */
bool ensure_checked(struct generation *generation);
void launch_missing(struct generation *generation);
void launch_prepare(struct generation *generation);
void start_loaded(struct generation *generation);

struct domain *domain_new(struct generation *generation, enum domain_state state);
void domain_enter(struct domain *domain, enum domain_state state);
void domain_free(struct domain *domain);
/* Lets it finish its work, and then stops it. */
void domain_drain(struct domain *domain);
void domain_stop(struct domain *domain, const char *why);
void advance_domains(struct app *app);

/* ---- release.c ---- */

void set_snapshot_name(char name[static SNAPSHOT_NAME_SIZE], const char *text);
/* What to go back to if `failed` fails, or NULL. */
const struct release *fallback_from(const struct app *app, const struct release *failed);
void note_live(struct generation *generation);
void note_prepared(struct generation *generation);
bool needs_preparing(const struct generation *generation);
void forget_kept(struct app *app, const char *snapshot);
void forget_damaged(struct app *app, const char *snapshot);
/* The kept snapshot that app_rollback means. */
const char *find_kept(const struct app *app, const char *prefix, char **error);
/* Adds every snapshot and run directory that must not be pruned. */
void list_needed(const struct app *app, struct strings *needed);

/* ---- calls.c, dependencies.c ---- */

void advance_calls(struct app *app);
void advance_dependencies(struct app *app);
void tell_neighbours(struct app *app);
bool is_one_shot(const struct settings *settings);

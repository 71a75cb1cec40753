/* What the core's files share. */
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
void add_waiter(struct app *app, struct waiter *waiter, enum wait wait);
void move_waiters(struct app *app, enum wait from, enum wait to);
void answer_waiters(struct app *app, enum wait wait, const char *failure);
/* Answers all who wait for the app to come up. */
void disappoint_waiters(struct app *app, const char *failure);
/* Retires every generation, and drops the plans for another. */
void wind_down(struct app *app, const char *why);
void close_ports(struct app *app);

/* ---- release.c ---- */

void release_copy(struct release *release, const struct release *from);
void release_clear(struct release *release);
#define AUTO_RELEASE __attribute__((cleanup(release_clear)))
/* What to go back to if `failed` fails, or NULL. */
const struct release *fallback_from(const struct app *app, const struct release *failed);
void remember_live(struct generation *generation);
void remember_prepared(struct generation *generation);
bool needs_preparing(const struct generation *generation);
void forget_kept(struct app *app, const char *snapshot);
void forget_damaged(struct app *app, const char *snapshot);
/* The kept snapshot that app_rollback means. */
const char *find_kept(const struct app *app, const char *prefix, char **error);

/* ---- source.c ---- */

void advance_wish(struct app *app);

/* ---- swap.c ---- */

struct generation *begin_swap(struct app *app, const struct release *release, enum cause cause,
                              const char *why);
void overtake_candidate(struct app *app);
void advance_candidate(struct app *app);
/* Whether the live generation must make way for the candidate before that can start. */
bool live_must_yield(const struct app *app);

/* ---- live.c ---- */

void advance_live(struct app *app);
void advance_demand(struct app *app);
void wake(struct app *app);

/* ---- retire.c ---- */

/* Takes it out of `*role`, which may hold NULL. */
void retire(struct generation **role, const char *why);
void advance_retired(struct app *app);
void advance_relief(struct app *app);
size_t count_retired(const struct app *app);

/* ---- failure.c ---- */

/* A domain ended, or must, without having been told to. */
void domain_failed(struct domain *domain, enum event_kind kind, int status, const char *why);
void reject_candidate(struct app *app, int status, const char *why);
/* Counts a failure, and puts the next launch off or gives up. */
void back_off(struct app *app, int status, const char *why);
/* Nothing runs, and the attempt to change that has failed. */
void start_failed(struct app *app, int status, const char *why);
void forgive_failures(struct app *app);
/* Records why the source does not run. */
void refuse_source(struct app *app, const char *why);
void advance_retry(struct app *app);
void advance_finished(struct app *app);

/* ---- generation.c ---- */

void generation_free(struct generation *generation);
unsigned count_domains(const struct generation *generation, enum domain_state state);
unsigned wanted_instances(const struct generation *generation);
/* It is not to be restarted, and its instance number is not given out again. */
void finish_instance(const struct domain *domain, int status);
bool has_active_domain(const struct generation *generation);
bool others_active(const struct generation *generation);
/* Whether its place is fit to launch from. If that is not known, it is being found out. */
bool ensure_checked(struct generation *generation);
/* These may fail, and so retire the generation. */
void launch_missing(struct generation *generation);
void launch_prepare(struct generation *generation);
void start_loaded(struct generation *generation);

/* ---- domain.c ---- */

void domain_enter(struct domain *domain, enum domain_state state);
void domain_free(struct domain *domain);
/* Lets it finish its work, and then stops it. */
void domain_dismiss(struct domain *domain);
void domain_stop(struct domain *domain, const char *why);
void advance_domains(struct app *app);

/* ---- calls.c, order.c, verbs.c ---- */

void advance_calls(struct app *app);
void advance_order(struct app *app);
void tell_neighbours(struct app *app);
void halt(struct app *app, const char *why);
